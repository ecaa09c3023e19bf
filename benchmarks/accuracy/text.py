"""The text sets: pairs of fastText's files, with too many labels for a dense matrix of them."""

import gzip
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import tables
from program import Program

SETS = ("cooking", "goemotions", "reuters90", "debtags", "debdeps", "finna-yso")
TITLES = {
    "precision_at_1": "Precision at 1",
    "precision_at_5": "Precision at 5",
    "subset_accuracy": "Subset accuracy",
    "example_f1": "Example F1",
}

_PREFIX = "__label__"

# Recorded figures, whose method the page gives: the best peer's per cent in the order of TITLES.
_PECOS, _HALF, _NAPKIN = "PECOS", "PECOS, C = 0.5", "napkinXC, three trees"
BEST_PEERS = {
    "cooking": ((71.43, _HALF), (30.37, _HALF), (16.93, _HALF), (55.02, _HALF)),
    "goemotions": ((59.35, _HALF), (19.47, _NAPKIN), (49.68, _HALF), (56.69, _HALF)),
    "reuters90": ((94.83, _PECOS), (23.73, _HALF), (85.13, _PECOS), (92.22, _PECOS)),
    "debtags": ((86.97, _HALF), (46.49, _HALF), (44.42, _NAPKIN), (71.41, _HALF)),
    "debdeps": ((67.13, _PECOS), (33.69, _PECOS), (12.65, _HALF), (41.15, _PECOS)),
    "finna-yso": ((35.73, _HALF), (16.02, _HALF), (13.39, _HALF), (26.78, _HALF)),
}


@dataclass(frozen=True)
class TextSet:
    folder: Path
    name: str

    def file(self, part: str) -> Path:
        return self.folder / f"{self.name}-{part}.txt.gz"

    def test_labels(self) -> list[set[str]]:
        with gzip.open(self.file("test"), "rt", encoding="utf-8", newline="\n") as lines:
            return [
                {word.removeprefix(_PREFIX) for word in line.split() if word.startswith(_PREFIX)}
                for line in lines
            ]


def _f1(truth: set[str], predicted: set[str]) -> float:
    sizes = len(truth) + len(predicted)
    return 2 * len(truth & predicted) / sizes if sizes else 1


def measure(program: Program, data: TextSet, *options: str) -> dict[str, float]:
    """Scores the printed predictions, so that a label that training never saw counts as missed."""
    model = program.train(data.file("train"), None, *options)
    test_file, truths = data.file("test"), data.test_labels()
    ranked = list(zip(truths, program.top_labels(model, test_file, 5), strict=True))
    joint = zip(truths, program.tags(model, test_file, "joint"), strict=True)
    for_f1 = zip(truths, program.tags(model, test_file, "f1"), strict=True)
    return {
        "precision_at_1": fmean(top[0] in truth for truth, top in ranked),
        "precision_at_5": fmean(len(truth.intersection(top)) / 5 for truth, top in ranked),
        "subset_accuracy": fmean(truth == predicted for truth, predicted in joint),
        "example_f1": fmean(_f1(truth, predicted) for truth, predicted in for_f1),
        "seconds": model.seconds,
    }


def section(results: Mapping[str, Mapping[str, float]]) -> str:
    rows, ahead = [], 0
    for name in SETS:
        for index, (key, (theirs, peer)) in enumerate(zip(TITLES, BEST_PEERS[name], strict=True)):
            ours = round(100 * results[name][key], 2)
            pair = tables.pair(key, ours, theirs, 2)
            outcome = "loss" if ours < theirs else "tie" if ours == theirs else ""
            rows.append(["" if index else name, TITLES[key], *pair, peer, outcome])
            ahead += ours >= theirs
    header = ["Data", "Measure, %", "hashcrbm", "Best peer", "Which", ""]
    summary = f"hashcrbm equals or beats the best peer in **{ahead} of {len(rows)}** cells."
    return f"{summary}\n\n{tables.table(header, rows, (0, 1, 4, 5))}"
