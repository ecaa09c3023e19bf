"""The scikit-learn and XGBoost models, and their tuning.

A learner takes (X, Y, C) and returns a function from inputs to label scores in [0, 1].
"""

import time
import warnings
from dataclasses import dataclass
from functools import cache
from typing import Callable

import numpy as np
import sklearn
import xgboost
from scipy import sparse
from scipy.special import expit, logit
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import measures

SEED = 0
TREES = 200
THRESHOLDS = np.arange(1, 15) / 20


def _logistic_weights(X, y, C):
    """The weights and the bias. A label that never varies gets its smoothed frequency."""
    if y.min() == y.max():
        return np.zeros(X.shape[1]), logit((y.sum() + 0.5) / (len(y) + 1))
    # liblinear penalises the bias as a weight; a large constant input makes that negligible.
    model = LogisticRegression(C=C, solver="liblinear", intercept_scaling=10, random_state=SEED)
    model.fit(X, y)
    return model.coef_[0], model.intercept_[0]


def logistic_per_label(X, Y, C):
    weights, biases = zip(*(_logistic_weights(X, y, C) for y in Y.T))
    return lambda new: expit(new @ np.transpose(weights) + np.array(biases))


def logistic_chain(X, Y, C):
    features = X.shape[1]
    both = sparse.hstack([X, sparse.csr_matrix(Y)], "csr") if sparse.issparse(X) else np.c_[X, Y]
    links = [_logistic_weights(both[:, : features + j], y, C) for j, y in enumerate(Y.T)]

    def predict(new):
        labels = np.zeros((new.shape[0], len(links)))
        for j, (w, bias) in enumerate(links):
            labels[:, j] = new @ w[:features] + labels[:, :j] @ w[features:] + bias > 0
        return labels

    return predict


def _over_label_sets(classifier, X, Y):
    label_sets, ids = np.unique(Y, axis=0, return_inverse=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        classifier.fit(X, ids.ravel())
    return lambda new: label_sets[classifier.predict(new)]


def logistic_over_label_sets(X, Y, C):
    return _over_label_sets(LogisticRegression(C=C, max_iter=300), X, Y)


def svm_over_label_sets(X, Y, C):
    return _over_label_sets(SVC(C=C), X, Y)


def svm_per_label(X, Y, C):
    models = [SVC(C=C).fit(X, y) for y in Y.T]
    return lambda new: np.column_stack([model.predict(new) for model in models])


def trees_over_label_sets(X, Y, _):
    return _over_label_sets(ExtraTreesClassifier(TREES, random_state=SEED), X, Y)


def extra_trees(X, Y, _):
    # On 0/1 targets variance is half the Gini impurity, so these are the classifier's trees.
    return ExtraTreesRegressor(TREES, max_features="sqrt", random_state=SEED).fit(X, Y).predict


def boosted_trees(X, Y, _):
    # Each label starts at its own log-odds, whichever version of XGBoost this is.
    prior = logit((Y.sum(axis=0) + 0.5) / (len(Y) + 1))

    def matrix(inputs, labels=None):
        margin = np.tile(prior, (inputs.shape[0], 1))
        return xgboost.DMatrix(inputs, labels, base_margin=margin, nthread=1)

    options = {"objective": "binary:logistic", "tree_method": "hist", "eta": 0.15, "nthread": 1}
    model = xgboost.train(options, matrix(X, Y), num_boost_round=100)
    return lambda new: model.predict(matrix(new))


@dataclass(frozen=True)
class Peer:
    name: str
    learner: Callable
    dense_grid: tuple = (None,)  # the values of C to try
    sparse_grid: tuple = (None,)
    left_out: tuple = ()  # the sets on which it is too slow
    scaled: bool = True

    def fit(self, table, C):
        if not self.scaled:
            return self.learner(table.X, table.Y, C)
        scaler = (Normalizer() if sparse.issparse(table.X) else StandardScaler()).fit(table.X)
        predict = self.learner(scaler.transform(table.X), table.Y, C)
        return lambda new: predict(scaler.transform(new))


_LINEAR = (0.003, 0.01, 0.03, 0.1, 0.3, 1), (1, 3, 10, 30, 100)
_KERNEL = (0.3, 1, 3, 10, 30)
_LARGE = ("bibtex", "corel5k", "tmc2007-500")
_SPARSE = ("medical", "enron", *_LARGE)

LOGISTIC = Peer("logistic per label", logistic_per_label, *_LINEAR)
PEERS = (
    LOGISTIC,
    Peer("logistic chain", logistic_chain, *_LINEAR),
    Peer("logistic over label sets", logistic_over_label_sets, *_LINEAR, left_out=_LARGE),
    Peer("RBF SVM per label", svm_per_label, _KERNEL, left_out=_SPARSE),
    Peer("RBF SVM over label sets", svm_over_label_sets, _KERNEL, left_out=_SPARSE),
    Peer("XGBoost", boosted_trees, scaled=False),
    Peer("extra trees over label sets", trees_over_label_sets, left_out=_LARGE),
    Peer("extra trees", extra_trees, left_out=("bibtex", "corel5k")),
)


def peers_for(name):
    return [peer for peer in PEERS if name not in peer.left_out]


class _Tuner:
    """Chooses a peer's settings on a fifth of the training part, then refits on all of it."""

    def __init__(self, peer, train):
        self.grid = peer.sparse_grid if sparse.issparse(train.X) else peer.dense_grid
        order = np.random.RandomState(SEED).permutation(len(train.Y))
        held_out, rest = map(train.rows, np.split(order, [len(order) // 5]))
        self.seconds = 0.0
        self._truth = held_out.Y
        self._scores = cache(lambda C: peer.fit(rest, C)(held_out.X))
        self._refit = cache(lambda C: peer.fit(train, C))

    def for_label_sets(self, measure, thresholds):
        """The chosen (C, threshold) and its model."""

        def merit(setting):
            predicted = self._scores(setting[0]) > setting[1]
            return measures.merit(measure, measures.OF_SETS[measure](self._truth, predicted))

        return self._choose([(C, t) for C in self.grid for t in thresholds], merit)

    def for_probabilities(self):
        def merit(setting):
            return -measures.log_loss(self._truth, self._scores(setting[0]))

        return self._choose([(C,) for C in self.grid], merit)

    def _choose(self, settings, merit):
        start = time.process_time()
        best = max(settings, key=merit) if len(settings) > 1 else settings[0]
        model = self._refit(best[0])
        self.seconds += time.process_time() - start
        return best, model


def measure(peer, data):
    """A peer's test results, with a setting chosen for each measure."""
    variants = {peer.name: [0.5]}
    if peer is LOGISTIC:
        variants[peer.name + ", tuned threshold"] = THRESHOLDS
    result = {
        "versions": f"scikit-learn {sklearn.__version__} and XGBoost {xgboost.__version__}",
        "scores": {variant: {} for variant in variants},
        "settings": {variant: {} for variant in variants},
    }
    tuner, test = _Tuner(peer, data.train), data.test
    test_scores = cache(lambda model: model(test.X))
    with threadpool_limits(1):
        for variant, thresholds in variants.items():
            for name, score in measures.OF_SETS.items():
                (C, threshold), model = tuner.for_label_sets(name, thresholds)
                result["scores"][variant][name] = score(test.Y, test_scores(model) > threshold)
                result["settings"][variant][name] = {"C": C, "threshold": threshold}
        result["seconds"] = tuner.seconds
        if peer is LOGISTIC:
            _, model = tuner.for_probabilities()
            result["probabilities"] = measures.of_probabilities(test.Y, test_scores(model))
    return result
