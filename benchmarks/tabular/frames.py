"""The tables: pairs of CSV files whose labels are the last columns."""

import gzip
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import pandas as pd

LABELS = {
    "ai4i": 5,
    "bank": 4,
    "brfss": 6,
    "campaigns": 6,
    "drugs": 18,
    "flushot": 2,
    "hotel": 6,
    "steel": 7,
}
BATCH_ROWS = 50_000  # enough that starting a process is a small part of a prediction's time


@dataclass(frozen=True)
class TableSet:
    """The unpacked files of one set. A part is "train", "test" or "batch"."""

    folder: Path
    name: str

    def file(self, part: str) -> Path:
        return self.folder / f"{self.name}-{part}.csv"

    def unpack(self, root: Path) -> None:
        """The batch is the test part, repeated until it has BATCH_ROWS rows or more."""
        for file in map(self.file, ("train", "test")):
            file.write_bytes(gzip.decompress((root / self.name / f"{file.name}.gz").read_bytes()))
        header, *rows = self.file("test").read_bytes().splitlines(keepends=True)
        self.file("batch").write_bytes(header + b"".join(rows) * ceil(BATCH_ROWS / len(rows)))

    def read(self, part: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The inputs and the labels. A column that is not numeric is a category."""
        frame = pd.read_csv(self.file(part))
        frame.columns = range(frame.shape[1])  # LightGBM rejects names with brackets
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
        return frame.iloc[:, : -LABELS[self.name]], frame.iloc[:, -LABELS[self.name] :]
