import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from hashcrbm import HashCRBM

ONE_CLASS = "It wants one class for each row, and `predict` gives a set of labels."
TWO_COLUMNS = "It wants two columns of probabilities for one label, off and on."
REPEATS = "Rows with the same inputs count once in a fit, so a repeat is not a weight of 2."
NOT_MET = {
    "check_classifiers_classes": ONE_CLASS,
    "check_classifiers_one_label": ONE_CLASS,
    "check_classifiers_train": ONE_CLASS,
    "check_estimator_sparse_array": TWO_COLUMNS,
    "check_estimator_sparse_matrix": TWO_COLUMNS,
    "check_classifier_not_supporting_multiclass": "A column of classes is read as tags.",
    "check_sample_weight_equivalence_on_dense_data": REPEATS,
    "check_sample_weight_equivalence_on_sparse_data": REPEATS,
}


@parametrize_with_checks(
    [HashCRBM(threads=1)], expected_failed_checks=lambda _: NOT_MET, xfail_strict=True
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok"])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csr_matrix])
def test_every_sparse_form_gives_one_model(signs, kind, form):
    X, Y = signs
    expected = HashCRBM(tune=False).fit(sparse.csr_matrix(X), Y).predict_proba(X)
    model = HashCRBM(tune=False).fit(kind(X).asformat(form), kind(Y).asformat(form))
    np.testing.assert_array_equal(model.predict_proba(kind(X).asformat(form)), expected)
    np.testing.assert_array_equal(model.predict(X).toarray(), expected > 0.5)


def test_a_search_of_a_pipeline_prefers_the_better_decision(signs):
    search = GridSearchCV(
        make_pipeline(StandardScaler(), HashCRBM(tune=False)),
        {"hashcrbm__decision": [1e-6, "marginal"]},
        scoring="f1_micro",
        cv=3,
        n_jobs=2,
    ).fit(*signs)
    assert search.best_params_ == {"hashcrbm__decision": "marginal"}
    assert search.best_score_ > 0.95


def test_scorers_of_probabilities(signs):
    X, Y = signs
    assert cross_validate(HashCRBM(), X, Y, scoring="roc_auc", cv=2)["test_score"].min() > 0.98
    assert cross_val_predict(HashCRBM(), X, Y, cv=2, method="predict_proba").shape == Y.shape


def test_score_is_subset_accuracy(signs):
    X, Y = signs
    model, noisy, weights = HashCRBM().fit(X, Y), X + np.roll(X, 1, axis=0), np.arange(len(X))
    expected = accuracy_score(Y, model.predict(noisy), sample_weight=weights)
    assert 0.1 < expected < 0.9
    assert model.score(noisy, Y, weights) == pytest.approx(expected)


def test_groups_keep_a_fit_from_trusting_what_it_has_memorised():
    random = np.random.default_rng(3)
    people = np.repeat(np.arange(150), 6)
    X = random.normal(size=(150, 20))[people] + random.normal(size=(900, 20)) / 20
    Y = random.integers(0, 2, (150, 3))[people]
    strangers = random.normal(size=(200, 20))
    spreads = []
    for is_passed in (True, False):
        with config_context(enable_metadata_routing=True):
            estimator = HashCRBM().set_fit_request(groups=is_passed)
            found = cross_validate(
                estimator, X, Y, cv=GroupKFold(5), params={"groups": people}, return_estimator=True
            )
        spreads.append(np.mean([one.predict_proba(strangers).std() for one in found["estimator"]]))
    assert spreads[0] < 0.15
    assert spreads[1] > 0.3


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_pickle_and_clone(posts, protocol):
    model = HashCRBM(seed=4, ignore="score").fit(posts[["title", "score"]], posts["tags"])
    copy = pickle.loads(pickle.dumps(model, protocol))
    assert copy.top_labels(posts) == model.top_labels(posts)
    assert copy.predict(posts[:1]) == model.predict(posts[:1])
    assert list(copy.feature_names_in_) == ["title", "score"]
    assert clone(model).get_params() == model.get_params()
    assert not hasattr(clone(model), "classes_")
