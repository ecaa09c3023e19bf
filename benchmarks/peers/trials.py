"""Measures every method on one set, one after another."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean

import peer
from inputs import Inputs
from program import Program

ON_WORDS, ON_TEXT = "hashcrbm, words", "hashcrbm, text"
Figures = dict[str, float]


def _figures(
    ranked: Sequence[Sequence[str]],
    truths: Sequence[set[str]],
    *,
    fitting: float,
    predicting: float,
    megabytes: float,
    files: Sequence[Path],
) -> Figures:
    rows = list(zip(truths, ranked, strict=True))
    return {
        f"precision_at_{k}": 100
        * fmean(len(truth.intersection(top[:k])) / k for truth, top in rows)
        for k in (1, peer.TOP)
    } | {
        "fit_seconds": fitting,
        "microseconds": 1e6 * predicting / len(rows),
        "peak_megabytes": megabytes,
        "model_megabytes": sum(file.stat().st_size for file in files if file.is_file()) / 1e6,
    }


def _ours(program: Program, inputs: Inputs, method: str, truths: Sequence[set[str]]) -> Figures:
    file = inputs.libsvm if method == ON_WORDS else inputs.raw

    def timed(result: peer.Result) -> tuple[float, peer.Result]:
        return program.last_seconds, result

    fitting, model = peer.fastest(lambda: timed(program.train(file("train"), None)))
    predicting, ranked = peer.fastest(
        lambda: timed(program.top_labels(model, file("test"), peer.TOP))
    )
    if method == ON_WORDS:
        names = inputs.label_names()
        ranked = [[names[int(label)] for label in row] for row in ranked]
    return _figures(
        ranked,
        truths,
        fitting=fitting,
        predicting=predicting,
        megabytes=model.megabytes,
        files=[model.path],
    )


def _theirs(name: str, inputs: Inputs, truths: Sequence[set[str]]) -> Figures:
    peak = inputs.folder / "peak"
    timer = ["/usr/bin/time", "-f", "%M", "-o", str(peak)]
    line = [*timer, sys.executable, "-B", peer.__file__, name, str(inputs.folder)]
    output = subprocess.check_output(line, env=os.environ | {"OMP_NUM_THREADS": "1"})
    fitting, predicting, ranked = json.loads(output.splitlines()[-1])
    return _figures(
        ranked,
        truths,
        fitting=fitting,
        predicting=predicting,
        megabytes=int(peak.read_text()) / 1024,
        files=list((inputs.folder / name).rglob("*")),
    )


def run_all(program: Program, inputs: Inputs) -> dict[str, Figures]:
    truths = [set(tags) for tags, _ in inputs.rows("test")]
    results = {method: _ours(program, inputs, method, truths) for method in (ON_WORDS, ON_TEXT)}
    for name, (module, _) in peer.PEERS.items():
        if find_spec(module):
            results[name] = _theirs(name, inputs, truths)
        else:
            print(f"{name} is not installed, and is left out.", file=sys.stderr)
    return results
