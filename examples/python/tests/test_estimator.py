import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import hashcrbm
from hashcrbm import HashCRBM


@pytest.fixture(scope="module")
def model(signs):
    return HashCRBM().fit(*signs)


def test_every_form_of_tags_gives_one_model(posts):
    lists = [tags.split("|") for tags in posts["tags"]]
    expected = HashCRBM().fit(list(posts["title"]), lists).predict_proba(posts["title"])
    for y in (posts["tags"], posts[["tags"]], map(set, lists), [np.array(row) for row in lists]):
        fitted = HashCRBM().fit(posts["title"], y)
        np.testing.assert_array_equal(fitted.predict_proba(list(posts["title"])), expected)
    assert fitted.predict(["sear the steak on coals"]) == [["grilling"]]


@pytest.mark.parametrize("tags", [(0, 1), (10, 7), ("a|b", 'say "no", é'), ("None", "?")])
def test_a_tag_comes_back_as_it_was_given(signs, tags):
    X, Y = signs
    y = [{tag for tag, is_on in zip(tags, row, strict=False) if is_on} for row in Y]
    fitted = HashCRBM().fit(X, y)
    assert set(fitted.classes_) == set(tags)
    right = np.mean([set(row) == truth for row, truth in zip(fitted.predict(X), y, strict=True)])
    assert right > 0.9
    assert fitted.score(X, y) == right


def test_nan_is_an_unknown_label(signs):
    X, Y = signs
    partly = np.where(np.random.default_rng(1).random(Y.shape) < 0.5, np.nan, Y)
    named = pd.DataFrame(partly, columns=list("abcd"))
    with_none = np.where(np.isnan(partly), None, partly)
    for y in (
        partly,
        with_none,
        with_none.tolist(),
        pd.DataFrame(partly).astype("Int64"),
        named,
        named.astype("boolean"),
    ):
        assert (HashCRBM().fit(X, y).predict(X) == Y).mean() > 0.95


def test_a_row_is_predicted_alike_alone_and_in_any_batch(signs, model):
    X = np.tile(signs[0], (45, 1))  # more than are predicted between two looks for signals
    together = model.predict_proba(X)
    np.testing.assert_array_equal(together[-400:], together[:400])
    for row in range(20):
        one = X[row : row + 1]
        for form in (one, one.tolist(), sparse.csr_array(one), pd.DataFrame(one)):
            np.testing.assert_array_equal(model.predict_proba(form)[0], together[row])
    np.testing.assert_array_equal(model.predict_proba(np.asfortranarray(X)[::-2]), together[::-2])
    assert model.predict(X[:0]).shape == (0, 4)


def test_the_posterior_sums_to_the_probabilities_and_conditions_on_known_labels(signs, model):
    x = signs[0][:1] / 50
    (sets,) = model.posterior(x, k=16)
    assert sum(p for _, p in sets) == pytest.approx(1, abs=1e-3)
    assert sets[0][0] == model.predict_sets(x, decision="joint")[0]
    sums = [sum(p for labels, p in sets if label in labels) for label in range(4)]
    np.testing.assert_allclose(model.predict_proba(x)[0], sums, atol=1e-3)
    both = [sum(p for labels, p in sets if {0, label} <= set(labels)) for label in range(4)]
    for known in ([[1, np.nan, np.nan, np.nan]], [{0}], pd.DataFrame({"0": [1]})):
        np.testing.assert_allclose(
            model.predict_proba(x, known=known)[0], np.divide(both, sums[0]), atol=2e-3
        )


@pytest.mark.parametrize("as_tags", [False, True])
def test_later_labels_may_have_any_form(signs, as_tags):
    X, Y = signs
    frame = pd.DataFrame(Y, columns=list("abcd"))
    lists = [list(frame.columns[row == 1]) for row in Y]
    fitted = HashCRBM().fit(X, lists if as_tags else frame)
    scores = {fitted.score(X, y) for y in (Y, Y.tolist(), frame.iloc[:, ::-1], lists)}
    assert len(scores) == 1 and min(scores) > 0.9
    x = np.ones((1, 6))
    for known in (
        [[None, None, 0, None]],
        pd.DataFrame({"c": [0]}),
        pd.DataFrame({"c": [0], "a": [None]}),
        pd.Series([0], name="c"),
    ):
        assert fitted.predict_sets(x, known=known) == [["a", "b", "d"]]
    with pytest.warns(UserWarning, match="known has tags that training did not see"):
        fitted.predict(x, known=[["z"]])
    with pytest.raises(ValueError, match="known has columns that are no labels"):
        fitted.predict(x, known=pd.DataFrame({"a": [1], "z": [1]}))


def test_numbered_columns_are_matched_by_their_numbers(signs, model):
    X, Y = pd.DataFrame(signs[0]), pd.DataFrame(signs[1], columns=[10, 20, 30, 40])
    fitted = HashCRBM().fit(X, Y)
    assert list(fitted.classes_) == [10, 20, 30, 40]
    assert fitted.score(X.iloc[:, ::-1], Y.iloc[:, ::-1]) == fitted.score(*signs) > 0.9
    for rows in (X.iloc[:, ::-1], X.add_prefix("x").iloc[:, ::-1], X.add_prefix("other")):
        np.testing.assert_array_equal(model.predict_proba(rows), model.predict_proba(signs[0]))


@pytest.mark.parametrize("codes", [np.array([2**60, 2**60 + 1]), np.float32([0.1, 0.7])])
def test_numbers_that_are_categories_keep_their_spelling(signs, codes, recwarn):
    y = signs[1][:, 0]
    fitted = HashCRBM(nominal=0).fit(codes[y, None], y)
    assert fitted.predict([{"x0": str(code)} for code in codes]).tolist() == [[0], [1]]
    assert not recwarn


def test_a_loaded_model_takes_its_array_with_the_columns_that_were_left_out(signs, tmp_path):
    fitted = HashCRBM(ignore="x4", seed=np.int64(1), decision=0.9).fit(*signs)
    with pytest.warns(UserWarning, match="does not keep decision=0.9"):
        fitted.save(tmp_path / "m")
    loaded = hashcrbm.load(tmp_path / "m")
    np.testing.assert_array_equal(loaded.predict_proba(signs[0]), fitted.predict_proba(signs[0]))


def test_a_missing_text_is_predicted_alone_as_in_a_batch(posts):
    fitted = HashCRBM().fit(posts["title"], posts["tags"])
    assert fitted.top_labels([None]) == fitted.top_labels([np.nan, "egg"])[:1]
    assert fitted.predict([]) == []


def test_weights(signs):
    X = np.random.default_rng(1).normal(size=(2000, 3))
    Y = (np.arange(2000) % 2).reshape(-1, 1)
    fitted = HashCRBM().fit(X, Y, sample_weight=1 + 3 * Y[:, 0])
    assert fitted.predict_proba(X).mean() == pytest.approx(0.8, abs=0.05)

    X, Y = signs
    np.testing.assert_array_equal(
        HashCRBM().fit(X, Y, sample_weight=np.arange(400) < 300).predict_proba(X),
        HashCRBM().fit(X[:300], Y[:300], sample_weight=np.ones(300)).predict_proba(X),
    )


def test_validation_rows_calibrate(signs, model):
    X, Y = signs
    fitted = HashCRBM().fit(X[:200], Y[:200], validation=(X[200:], Y[:200]))
    assert fitted.warnings_ == []
    assert fitted.predict_proba(X).std() < 0.2 < model.predict_proba(X).std()


@pytest.mark.parametrize(("form", "name"), [(np.asarray, "x{}"), (sparse.csr_array, "{}")])
def test_explain_finds_each_labels_feature(signs, form, name):
    found = HashCRBM().fit(form(signs[0]), signs[1]).explain(form([[2.0, 2, 2, 2, 1, 1]]), 1)
    assert {(e.label, e.inputs[0][0]) for e in found} == {(i, name.format(i)) for i in range(4)}


def test_an_unseen_category_is_reported_by_the_call_that_has_it(signs, recwarn):
    fitted = HashCRBM().fit(pd.DataFrame({"n": pd.Categorical(signs[1][:, 0] + 7)}), signs[1])
    with pytest.warns(UserWarning, match='"n", values that training did not see occur once.*"9"'):
        fitted.predict([{"n": 9}])
    fitted.predict([{"n": 7.0, "unused": np.inf}])
    assert not recwarn


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, X, Y: m.fit(X, Y * 2), "labels must be 0, 1 or NaN, but row"),
        (lambda m, X, Y: m.fit(X, Y[1:]), "inconsistent numbers of samples"),
        (lambda m, X, Y: m.fit(X, Y, -np.ones(400)), "a weight must be from 0"),
        (lambda m, X, Y: m.fit(pd.DataFrame({"a": [1, np.inf]}), Y[:2]), r'line 2.*"a".*finite'),
        (lambda m, X, Y: m.fit(pd.DataFrame({"a": ["1", "2", "$3"]}), Y[:3]), "not a plain number"),
        (lambda m, X, Y: m.predict(X[:, 1:]), "X has 5 features, but HashCRBM is expecting 6"),
        (lambda m, X, Y: m.predict(X * np.inf), "features must be finite"),
        (lambda m, X, Y: m.predict("a text"), "a list of rows is needed"),
        (lambda m, X, Y: m.predict(X, decision="best"), "decision must be one of"),
        (lambda m, X, Y: m.predict(X, known=Y[1:]), "known must have a row for each"),
        (lambda m, X, Y: m.top_labels(X, 0), "k must be a whole number from 1"),
        (lambda m, X, Y: m.predict(None), "a list of rows is needed"),
        (lambda m, X, Y: m.fit([["a"], ["b", "c"]], Y[:2]), "the rows of X differ in length"),
        (lambda m, X, Y: m.fit(pd.DataFrame(X, columns=list("abcdea")), Y), 'several columns "a"'),
        (lambda m, X, Y: HashCRBM(decision="best").fit(X, Y), "decision must be one of"),
        (lambda m, X, Y: HashCRBM(folds=2.5).fit(X, Y), "folds must be a whole number"),
        (lambda m, X, Y: HashCRBM(dropout=2).fit(X, Y), "dropout must be from 0 to 0.99"),
        (lambda m, X, Y: HashCRBM(text="body").fit(X, Y), 'no column for the text name "body"'),
    ],
)
def test_bad_input_is_named_and_changes_nothing(signs, model, call, message):
    before = model.predict_proba(signs[0])
    with pytest.raises(ValueError, match=message):
        call(model, *signs)
    np.testing.assert_array_equal(model.predict_proba(signs[0]), before)


def test_a_bad_file_is_an_os_error(model, tmp_path):
    with pytest.raises(OSError, match="cannot read .*absent"):
        hashcrbm.load(tmp_path / "absent")
    with pytest.raises(OSError, match="absent"):
        model.save(tmp_path / "absent" / "m")
    model.save(tmp_path / "m")
    (tmp_path / "m").write_bytes((tmp_path / "m").read_bytes()[:-1])
    with pytest.raises(OSError, match="cut short"):
        hashcrbm.load(tmp_path / "m")


def test_progress_is_shown_only_on_request(signs, capsys):
    HashCRBM().fit(*signs)
    assert capsys.readouterr().err == ""
    HashCRBM(verbose=True).fit(*signs)
    shown = capsys.readouterr().err
    assert shown.startswith('Read as number: "x0"')
    assert shown.endswith("Fitting: 100%\n")


def test_ctrl_c_stops_a_fit_that_would_not_end(signs, request):
    # A job that a shell starts in the background ignores the signal, and would never end.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    endless = HashCRBM(tune=False).fit(*signs)
    before = endless.predict_proba(signs[0])
    endless.set_params(max_epochs=2**31 - 1, early_stopping=False)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        endless.fit(*signs)
    np.testing.assert_array_equal(endless.predict_proba(signs[0]), before)


def test_a_batch_lets_other_threads_run(signs, model):
    X, is_predicting, saw_it = np.tile(signs[0], (100, 1)), False, []
    go = threading.Event()
    other = threading.Thread(target=lambda: go.wait() and saw_it.append(is_predicting))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Python itself never takes the GIL from this thread.
    try:
        other.start()
        is_predicting = True
        go.set()
        model.predict_proba(X)
        is_predicting = False
        other.join()
    finally:
        sys.setswitchinterval(interval)
    assert saw_it == [True]


def test_threads_share_a_model(posts):
    fitted = HashCRBM().fit(posts["title"], posts["tags"])
    batches = [list(posts["title"][i : i + 1 + i % 40]) for i in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fitted.top_labels, batches)) == list(map(fitted.top_labels, batches))
