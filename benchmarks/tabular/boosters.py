"""The peers, each on one thread. Each takes inputs and labels, and returns a predictor."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from mlrl.boosting.learners import BoomerClassifier
from numpy.typing import NDArray

Probabilities = NDArray[np.float64]
Predictor = Callable[[pd.DataFrame], Probabilities]

SEED = 0
VALIDATION_SHARE = 0.15
PATIENCE = 50  # rounds without a lower validation loss
MAX_ROUNDS = 2000
LEAVES = (6, 48)
DEFAULTS = {"objective": "binary", "num_threads": 1, "verbose": -1}
TUNED = DEFAULTS | {
    "learning_rate": 0.05,
    "feature_fraction": 0.6,
    "bagging_fraction": 0.8,
    "bagging_freq": 1,
    "lambda_l2": 5,
}


def _validation_rows(X: pd.DataFrame) -> NDArray[np.bool_]:
    return np.random.RandomState(SEED).random_sample(len(X)) < VALIDATION_SHARE


def _categories(X: pd.DataFrame) -> list[int]:
    return list(X.select_dtypes("category"))


@dataclass(frozen=True)
class LightGBMs:
    """A model for each label."""

    models: list[lightgbm.Booster]

    def __call__(self, X: pd.DataFrame) -> Probabilities:
        return np.column_stack([model.predict(X, num_threads=1) for model in self.models])

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for label, model in enumerate(self.models):
            model.save_model(folder / f"{label:03}.txt")

    @staticmethod
    def load(folder: Path) -> "LightGBMs":
        return LightGBMs([lightgbm.Booster(model_file=file) for file in sorted(folder.iterdir())])


def lightgbm_defaults(X: pd.DataFrame, Y: pd.DataFrame) -> LightGBMs:
    return LightGBMs([lightgbm.train(DEFAULTS, lightgbm.Dataset(X, y)) for _, y in Y.items()])


def lightgbm_tuned(X: pd.DataFrame, Y: pd.DataFrame) -> LightGBMs:
    """Chooses each label's leaves and rounds by validation loss, and refits on all rows."""
    held_out, models = _validation_rows(X), []
    for _, y in Y.items():
        rows = lightgbm.Dataset(X[~held_out], y[~held_out])
        validation = [rows.create_valid(X[held_out], y[held_out])]
        trials = []
        for leaves in LEAVES:
            options = TUNED | {"num_leaves": leaves}
            stop = lightgbm.early_stopping(PATIENCE, verbose=False)
            model = lightgbm.train(options, rows, MAX_ROUNDS, validation, callbacks=[stop])
            loss = model.best_score["valid_0"]["binary_logloss"]
            trials.append((loss, options, model.best_iteration))
        _, options, rounds = min(trials, key=lambda trial: trial[0])
        models.append(lightgbm.train(options, lightgbm.Dataset(X, y), rounds))
    return LightGBMs(models)


def _for_catboost(X: pd.DataFrame) -> pd.DataFrame:
    """CatBoost rejects a missing category, so that becomes a value of its own."""
    X = X.copy()
    for column in _categories(X):
        X[column] = X[column].cat.add_categories("").fillna("")
    return X


def _catboost(X: pd.DataFrame, Y: Any, loss: str) -> CatBoostClassifier:
    model = CatBoostClassifier(
        loss_function=loss,
        cat_features=_categories(X),
        one_hot_max_size=16,
        early_stopping_rounds=PATIENCE,
        thread_count=1,
        verbose=False,
        allow_writing_files=False,
    )
    X, held_out = _for_catboost(X), _validation_rows(X)
    return model.fit(X[~held_out], Y[~held_out], eval_set=(X[held_out], Y[held_out]))


def catboost_per_label(X: pd.DataFrame, Y: pd.DataFrame) -> Predictor:
    models = [_catboost(X, y, "Logloss") for _, y in Y.items()]
    return lambda new: np.column_stack(
        [model.predict_proba(_for_catboost(new), thread_count=1)[:, 1] for model in models]
    )


def catboost_multilogloss(X: pd.DataFrame, Y: pd.DataFrame) -> Predictor:
    model = _catboost(X, Y, "MultiLogloss")
    return lambda new: model.predict_proba(_for_catboost(new), thread_count=1)


def boomer(X: pd.DataFrame, Y: pd.DataFrame) -> Predictor:
    def coded(rows: pd.DataFrame) -> NDArray[np.float32]:
        """A missing or new category has the code 0."""
        rows = rows.copy()
        for column in _categories(X):
            rows[column] = X[column].cat.categories.get_indexer(rows[column]) + 1
        return rows.to_numpy(np.float32)

    model = BoomerClassifier(
        parallel_rule_refinement="false",
        parallel_statistic_update="false",
        parallel_prediction="false",
    )
    model.fit(coded(X), Y.to_numpy(), nominal_feature_indices=_categories(X))
    return lambda new: model.predict_proba(coded(new))


@dataclass(frozen=True)
class Peer:
    title: str
    package: str
    fit: Callable[[pd.DataFrame, pd.DataFrame], Predictor]
    limited: bool = False  # whether it is stopped at the time limit


PEERS = {
    "lightgbm": Peer("LightGBM", "lightgbm", lightgbm_defaults),
    "tuned": Peer("LightGBM tuned", "lightgbm", lightgbm_tuned),
    "catboost": Peer("CatBoost", "catboost", catboost_per_label),
    "multilogloss": Peer("CatBoost MultiLogloss", "catboost", catboost_multilogloss, limited=True),
    "boomer": Peer("BOOMER", "mlrl-boomer", boomer, limited=True),
}
