"""Writes scikit_learn_case.json: a small seeded case, and scikit-learn's measures of it."""

import json
from pathlib import Path

import numpy as np
import sklearn
from sklearn import metrics
from sklearn.calibration import calibration_curve

random = np.random.default_rng(7)
truth = (random.random((24, 7)) < 0.35).astype(int)
truth[0], truth[1] = 0, 1  # An empty row and a full one.

# Twentieths give ties, the edges of the bins, and certain mistakes.
p = np.clip(np.round(20 * (0.3 * truth + random.normal(0.3, 0.25, truth.shape))) / 20, 0, 1)
p[0] = 0.1
p[2] = 0.5
p[3] = 1 - truth[3]
predicted = (p > 0.5).astype(int)

share_on, mean_p = calibration_curve(truth.ravel(), p.ravel(), n_bins=10)
bin_sizes = np.bincount(np.searchsorted(np.linspace(0, 1, 11)[1:-1], p.ravel()))
order = np.argsort(-p, axis=1, kind="stable")  # scikit-learn has no precision at k.
precision, recall, f1, _ = metrics.precision_recall_fscore_support(truth, predicted)

# Drawn last, so that the rest of the case does not depend on them.
weights = np.round(random.lognormal(0, 2, len(truth)), 3)
weights[5] = 0
untied = p - 1e-6 * np.arange(p.shape[1])  # scikit-learn shares out a tie in nDCG.
weighted = {"sample_weight": weights}
with_weights = {
    "hamming_loss": metrics.hamming_loss(truth, predicted, **weighted),
    "subset_accuracy": metrics.accuracy_score(truth, predicted, **weighted),
    "example_f1": metrics.f1_score(truth, predicted, average="samples", zero_division=1, **weighted),
    "micro_f1": metrics.f1_score(truth, predicted, average="micro", **weighted),
    "macro_f1": metrics.f1_score(truth, predicted, average="macro", **weighted),
    "micro_precision": metrics.precision_score(truth, predicted, average="micro", **weighted),
    "micro_recall": metrics.recall_score(truth, predicted, average="micro", **weighted),
    "ranking_loss": metrics.label_ranking_loss(truth, p, **weighted),
    "average_precision": metrics.label_ranking_average_precision_score(truth, p, **weighted),
    "ndcg_at": {k: metrics.ndcg_score(truth, untied, k=k, **weighted) for k in (1, 3, 5)},
    "log_loss": metrics.log_loss(truth.ravel(), p.ravel(), sample_weight=weights.repeat(7)),
    "label_ap": metrics.average_precision_score(truth, p, average=None, **weighted).tolist(),
    "label_auc": metrics.roc_auc_score(truth, p, average=None, **weighted).tolist(),
}

case = {
    "version": sklearn.__version__,
    "truth": truth.tolist(),
    "probabilities": p.tolist(),
    "hamming_loss": metrics.hamming_loss(truth, predicted),
    "subset_accuracy": metrics.accuracy_score(truth, predicted),
    "example_f1": metrics.f1_score(truth, predicted, average="samples", zero_division=1),
    "micro_f1": metrics.f1_score(truth, predicted, average="micro"),
    "macro_f1": metrics.f1_score(truth, predicted, average="macro"),
    "ranking_loss": metrics.label_ranking_loss(truth, p),
    "average_precision": metrics.label_ranking_average_precision_score(truth, p),
    "precision_at": {k: np.take_along_axis(truth, order[:, :k], 1).mean() for k in (1, 3, 5)},
    "log_loss": metrics.log_loss(truth.ravel(), p.ravel()),
    "calibration_error": np.average(abs(share_on - mean_p), weights=bin_sizes[bin_sizes > 0]),
    "label_precision": precision.tolist(),
    "label_recall": recall.tolist(),
    "label_f1": f1.tolist(),
    "label_log_loss": [metrics.log_loss(y, q) for y, q in zip(truth.T, p.T)],
    "weights": weights.tolist(),
    "with_weights": with_weights,
}
lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in case.items())
Path(__file__).with_suffix(".json").write_text(f"{{\n{lines}\n}}\n")
