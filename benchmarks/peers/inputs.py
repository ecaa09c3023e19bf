"""A text set in the form that each method reads."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

if TYPE_CHECKING:
    from text import TextSet

PREFIX = "__label__"


def _tags_and_text(line: str) -> tuple[list[str], str]:
    words = line.split()
    tags = {word.removeprefix(PREFIX) for word in words if word.startswith(PREFIX)}
    return sorted(tags), " ".join(word for word in words if not word.startswith(PREFIX))


@dataclass(frozen=True)
class Inputs:
    """The files of one set. A part is "train" or "test"."""

    folder: Path

    def raw(self, part: str) -> Path:
        return self.folder / f"{part}.txt"

    def libsvm(self, part: str) -> Path:
        return self.folder / f"{part}.svm"

    def features(self, part: str) -> sparse.csr_matrix:
        return sparse.csr_matrix(sparse.load_npz(self.folder / f"{part}.npz"))

    def rows(self, part: str) -> list[tuple[list[str], str]]:
        with self.raw(part).open(encoding="utf-8", newline="\n") as lines:
            return [_tags_and_text(line) for line in lines]

    def labels(self) -> sparse.csr_matrix:
        """Of the training part, with a column for each of `label_names`."""
        return sparse.csr_matrix(sparse.load_npz(self.folder / "labels.npz"))

    def label_names(self) -> list[str]:
        return json.loads((self.folder / "labels.json").read_text())

    def write(self, data: "TextSet") -> None:
        # Imported here, so that no peer's peak memory has them.
        from sklearn.datasets import dump_svmlight_file
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.preprocessing import MultiLabelBinarizer

        words = TfidfVectorizer(token_pattern=r"\w+", min_df=2, sublinear_tf=True, dtype=np.float32)
        binarizer = MultiLabelBinarizer(sparse_output=True)
        for part in ("train", "test"):
            self.raw(part).write_bytes(gzip.decompress(data.file(part).read_bytes()))
            tags, texts = zip(*self.rows(part), strict=True)
            if part == "train":
                X, Y = words.fit_transform(texts), binarizer.fit_transform(tags)
                sparse.save_npz(self.folder / "labels.npz", Y.astype(np.float32), compressed=False)
                (self.folder / "labels.json").write_text(json.dumps(binarizer.classes_.tolist()))
            else:
                X = words.transform(texts)
                Y = sparse.csr_matrix((X.shape[0], Y.shape[1]))
            X.sort_indices()
            sparse.save_npz(self.folder / f"{part}.npz", X, compressed=False)
            dump_svmlight_file(X, Y, str(self.libsvm(part)), multilabel=True, zero_based=False)
