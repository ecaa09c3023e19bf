"""The peers' timings. scikit-learn and XGBoost are imported only by the parts that need them."""

import gzip
import importlib
import time
from concurrent.futures import ThreadPoolExecutor


def installed():
    """Importing them here also keeps that time out of theirs."""
    try:
        for module in ("sklearn.linear_model", "xgboost", "matplotlib"):
            importlib.import_module(module)
    except ImportError:
        return False
    return True


def _seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _logistic(X, Y, C, threads):
    """The weights and biases. liblinear has one thread, so labels are fitted side by side."""
    import numpy as np
    from sklearn.linear_model import LogisticRegression

    def fit(y):
        return LogisticRegression(C=C, solver="liblinear").fit(X, y)

    with ThreadPoolExecutor(threads) as pool:
        models = list(pool.map(fit, Y.T))
    return np.vstack([m.coef_ for m in models]).T.copy(), np.concatenate([m.intercept_ for m in models])


def _boosted(X, Y, threads):
    import xgboost

    options = {"objective": "binary:logistic", "tree_method": "hist", "eta": 0.15, "nthread": threads}
    return xgboost.train(options, xgboost.DMatrix(X, Y, nthread=threads), num_boost_round=100)


def training_seconds(data, threads):
    import mulan
    import numpy as np
    from sklearn.preprocessing import normalize

    table = mulan.DataSet(data, "bibtex").train
    X, Y = normalize(table.X), table.Y

    def tuned_logistic():
        held_out = np.arange(len(Y)) % 5 == 0

        def errors(C):
            weights, biases = _logistic(X[~held_out], Y[~held_out], C, threads)
            return ((X[held_out] @ weights + biases > 0) != Y[held_out]).sum()

        _logistic(X, Y, min((1, 3, 10, 30), key=errors), threads)

    return {"liblinear, four values of C and a refit": _seconds(tuned_logistic),
            "XGBoost, 100 rounds of sparse `hist`": _seconds(lambda: _boosted(table.X, Y, threads))}


def prediction_microseconds(data, name):
    """For each row, on one thread: alone, and in a batch of the whole test part."""
    import mulan
    from threadpoolctl import threadpool_limits

    sets = mulan.DataSet(data, name)
    weights, biases = _logistic(sets.train.X, sets.train.Y, 0.1, threads=1)
    booster = _boosted(sets.train.X, sets.train.Y, threads=1)
    X = sets.test.X
    rows = [X[i : i + 1] for i in range(200)]

    def timings(predict):
        predict(rows[0])
        alone = _seconds(lambda: [predict(row) for row in rows]) / len(rows)
        predict(X)
        return [1e6 * alone, 1e6 * _seconds(lambda: predict(X)) / X.shape[0]]

    with threadpool_limits(1):
        return {"Logistic, as one matrix product": timings(lambda new: new @ weights + biases > 0),
                "XGBoost": timings(booster.inplace_predict)}


def rbm_epoch(data):
    import numpy as np
    from sklearn.neural_network import BernoulliRBM
    from threadpoolctl import threadpool_info, threadpool_limits

    pixels = np.frombuffer(gzip.open(data / "mnist/train-images-idx3-ubyte.gz").read(), np.uint8, offset=16)
    V = (pixels.reshape(-1, 784) > 127).astype(np.float32)
    with threadpool_limits(1):
        one, two = (_seconds(lambda: BernoulliRBM(256, batch_size=128, n_iter=epochs, random_state=0).fit(V))
                    for epochs in (1, 2))
    blas = next(info for info in threadpool_info() if info["user_api"] == "blas")
    return {"scikit-learn": two - one, "blas": f"{blas['internal_api']} {blas['version']} ({blas.get('architecture')})"}
