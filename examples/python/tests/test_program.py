"""The program is the oracle: it reads files, and shares none of the package's conversions."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import hashcrbm
from hashcrbm import HashCRBM

ROOT = Path(__file__).resolve().parents[3]


def assert_same(ours, printed):
    np.testing.assert_allclose(ours, printed, atol=1e-5)


@pytest.fixture
def untidy(posts):
    random = np.random.default_rng(5)
    rows = len(posts)
    return posts.assign(
        id=np.arange(rows),
        score=posts["score"].where(random.random(rows) > 0.1).astype("Int64"),
        zip=random.choice(["02135", "10001", "00501"], rows),
        city=pd.Categorical(random.choice(["Oslo", "Łódź", None], rows)),
        created=pd.Timestamp("2024-03-01") + pd.to_timedelta(random.integers(0, 900, rows), "h"),
        solved=pd.array(random.choice([True, False, None], rows), dtype="boolean"),
        tools=[list(random.choice(["pan", "pot", "oven"], 2)) for _ in range(rows)],
    )


def test_a_frame_is_read_as_its_file_is(untidy, program, tmp_path):
    untidy.to_csv(tmp_path / "posts.csv", index=False)
    model = HashCRBM().fit(untidy.drop(columns="tags"), untidy["tags"])
    assert model.columns_ == {
        "title": "text",
        "score": "number",
        "zip": "category",
        "city": "category",
        "created": "date",
        "solved": "yes or no",
        "tools": "list",
        "id": "left out",
    }
    model.save(tmp_path / "ours")
    program("train posts.csv -o theirs")
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()
    printed = program("predict ours posts.csv --proba")
    assert list(printed.columns) == list(model.classes_)
    for rows in (untidy, untidy.iloc[:, ::-1], untidy.to_dict("records")):
        assert_same(model.predict_proba(rows), printed)


def test_a_model_of_the_program_predicts_alike_in_every_form(untidy, program, tmp_path):
    untidy.to_csv(tmp_path / "posts.csv", index=False)
    program("train posts.csv --seed 7 --hidden-units 8 -o m")
    model = hashcrbm.load(tmp_path / "m")
    assert (model.seed, model.hidden_units) == (7, 8)
    tags = program("predict m posts.csv --tags")["tags"].fillna("")
    assert ["|".join(row) for row in model.predict(untidy)] == list(tags)

    top = program("predict m posts.csv --top-labels 2")
    labels, probabilities = zip(*sum(model.top_labels(untidy, 2), []), strict=True)
    assert list(labels) == list(top["label"])
    assert_same(probabilities, top["probability"])

    lines = program("explain m posts.csv")
    found = [(e.row + 1, e.label, name) for e in model.explain(untidy) for name, _ in e.inputs]
    assert found == list(lines[["row", "label", "input"]].itertuples(index=False, name=None))


@pytest.mark.parametrize("has_gaps", [False, True])
def test_the_program_reads_a_model_of_an_array(signs, program, tmp_path, has_gaps):
    X, Y = signs
    gappy = np.where(np.random.default_rng(6).random(X.shape) < 0.1, np.nan, X)
    model = HashCRBM().fit(gappy if has_gaps else X, Y)
    model.save(tmp_path / "m")
    for rows in (X, gappy):
        pd.DataFrame(rows).add_prefix("x").to_csv(tmp_path / "rows.csv", index=False)
        printed = program("predict m rows.csv --proba")
        assert_same(model.predict_proba(rows), printed)
        assert_same(hashcrbm.load(tmp_path / "m").predict_proba(rows), printed)


def test_sparse_matrices_are_libsvm_files(signs, program, tmp_path):
    X, Y = sparse.csr_matrix(signs[0].clip(0)), signs[1]
    dump_svmlight_file(X, Y, str(tmp_path / "rows.svm"), multilabel=True)
    model = HashCRBM().fit(X, Y)
    model.save(tmp_path / "ours")
    assert_same(model.predict_proba(X), program("predict ours rows.svm --proba"))
    program("train rows.svm -o theirs")
    loaded = hashcrbm.load(tmp_path / "theirs")
    assert_same(loaded.predict_proba(X), program("predict theirs rows.svm --proba"))
    assert (loaded.predict(X) == Y).mean() > 0.95


def test_a_released_model_opens():
    folder = ROOT / "tests/model/version_1"
    model, recorded = hashcrbm.load(folder / "hash.model"), pd.read_csv(folder / "hash.csv")
    assert_same(model.predict_proba(pd.read_csv(folder / "rows.csv")), recorded)


def test_the_manual(posts, tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    posts.to_csv("posts.csv", index=False)
    samples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec("\n".join(samples), {})
    promised = re.findall(r"^print\(.*\)  # (.*)", samples[0], re.MULTILINE)
    assert capsys.readouterr().out.splitlines()[:2] == promised

    Path("serve.cpp").write_text(re.findall(r"```cpp\n(.*?)```", page, re.DOTALL)[0])
    eigen = subprocess.check_output(["pkg-config", "--cflags", "eigen3"], text=True).split()
    line = ["c++", "-std=c++20", f"-I{ROOT}/include", *eigen, "serve.cpp", "-lutf8proc", "-oserve"]
    subprocess.run(line, check=True)
    assert subprocess.check_output(["./serve"], text=True).split() == ["baking", "bread"]
