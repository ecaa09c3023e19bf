"""Reads and writes the Mulan data sets: ARFF files whose values are all numbers."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy import sparse

SETS = ("emotions", "scene", "yeast", "medical", "enron", "bibtex", "corel5k", "tmc2007-500")


@dataclass(frozen=True)
class Table:
    """The rows of an ARFF file, whose labels are its last columns."""

    header: str
    X: object  # an array if the file's rows are dense, or else a CSR matrix
    Y: np.ndarray  # 0, 1, or NaN for unknown

    def rows(self, index):
        return replace(self, X=self.X[index], Y=self.Y[index])

    def followed_by(self, other):
        stack = sparse.vstack if sparse.issparse(self.X) else np.vstack
        return replace(self, X=stack([self.X, other.X]), Y=np.vstack([self.Y, other.Y]))


@dataclass(frozen=True)
class DataSet:
    """A set in its standard split. Its files are read when first needed."""

    root: Path
    name: str

    def file(self, suffix: str) -> Path:
        return self.root / self.name / (self.name + suffix)

    @cached_property
    def label_names(self):
        return {label.get("name") for label in ElementTree.parse(self.file(".xml")).iter()} - {None}

    @cached_property
    def train(self):
        return read_arff(self.file("-train.arff"), self.label_names)

    @cached_property
    def test(self):
        return read_arff(self.file("-test.arff"), self.label_names)


def read_arff(path, label_names):
    lines = [line.strip() for line in path.read_text().splitlines()]
    lines = [line for line in lines if line and not line.startswith("%")]
    start = [line.lower() for line in lines].index("@data") + 1
    header, rows = lines[:start], lines[start:]
    columns = [line.split()[1] for line in header if line.lower().startswith("@attribute")]
    features = len(columns) - len(label_names)
    if set(columns[features:]) != label_names:
        raise ValueError(f"{path}: the labels are not the last columns")

    if rows[0].startswith("{"):
        values = _sparse_rows(rows, len(columns))
        X, Y = values[:, :features], values[:, features:].toarray()
    else:
        X, Y = np.hsplit(np.loadtxt(rows, delimiter=","), [features])
    return Table("\n".join(header), X, Y)


def write_arff(path, table):
    is_sparse = sparse.issparse(table.X)
    with path.open("w") as out:
        print(table.header, file=out)
        for row in np.hstack([table.X.toarray() if is_sparse else table.X, table.Y]):
            if is_sparse:
                pairs = (f"{column} {_spell(row[column])}" for column in np.flatnonzero(row))
                print("{" + ",".join(pairs) + "}", file=out)
            else:
                print(",".join(map(_spell, row)), file=out)


def _sparse_rows(rows, width):
    columns, values, ends = [], [], [0]
    for row in rows:
        words = row.strip("{}").replace(",", " ").split()
        columns += map(int, words[0::2])
        values += map(float, words[1::2])
        ends.append(len(columns))
    return sparse.csr_matrix((values, columns, ends), shape=(len(rows), width))


def _spell(value):
    return "?" if np.isnan(value) else f"{value:.12g}"
