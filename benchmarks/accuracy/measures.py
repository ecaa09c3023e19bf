"""Measures of predicted label sets and of label probabilities, as fractions."""

import numpy as np
from sklearn.metrics import average_precision_score, label_ranking_loss, roc_auc_score

CLIP = 1e-7
BINS = 10


def hamming_loss(Y, predicted):
    return float(np.mean(Y != predicted))


def subset_accuracy(Y, predicted):
    return float(np.mean(np.all(Y == predicted, axis=1)))


def example_f1(Y, predicted):
    """Two empty sets count as 1."""
    sizes = Y.sum(axis=1) + predicted.sum(axis=1)
    hits = (Y * predicted).sum(axis=1)
    return float(np.mean(np.where(sizes > 0, 2 * hits / np.maximum(sizes, 1), 1)))


def log_loss(Y, P):
    """Nats for each label of each row."""
    return float(-np.mean(np.log(np.maximum(np.where(Y == 1, P, 1 - P), CLIP))))


def ranking_loss(Y, P):
    return float(label_ranking_loss(Y, P))


def calibration_error(Y, P):
    """The mean gap between probability and frequency, over equal-width bins of all labels."""
    bins = np.minimum(P * BINS, BINS - 1).astype(int).ravel()
    return float(np.abs(np.bincount(bins, weights=(P - Y).ravel())).sum() / P.size)


def roc_auc(Y, P):
    """The mean over the labels."""
    return float(roc_auc_score(Y, P))


def average_precision(Y, P):
    """The mean over the labels."""
    return float(average_precision_score(Y, P))


OF_SETS = {f.__name__: f for f in (hamming_loss, subset_accuracy, example_f1)}
OF_PROBABILITIES = {f.__name__: f for f in (log_loss, ranking_loss, calibration_error)}
OF_TABLES = {f.__name__: f for f in (log_loss, roc_auc, average_precision)}


def of_probabilities(Y, P):
    return {name: measure(Y, P) for name, measure in OF_PROBABILITIES.items()}


def merit(measure: str, value: float) -> float:
    """The value with its sign set so that higher is better."""
    return -value if measure.endswith(("_loss", "_error")) else value
