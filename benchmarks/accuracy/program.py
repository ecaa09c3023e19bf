"""Runs the hashcrbm program."""

import hashlib
import json
import re
import resource
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

DECISIONS = {"hamming_loss": "marginal", "subset_accuracy": "joint", "example_f1": "f1"}


@dataclass(frozen=True)
class Model:
    path: Path
    seconds: float
    messages: str

    @property
    def held_out_score(self):
        found = re.search(r"Brier score[^\n\d]*(\d+(\.\d+)?(e-\d+)?)", self.messages)
        if not found:
            raise RuntimeError(f"train reported no held-out score:\n{self.messages}")
        return float(found[1])


class Program:
    """A private copy of the program, so that a rebuild cannot change it during a run."""

    def __init__(self, path, scratch):
        self.scratch = scratch
        self._path = Path(shutil.copy(path, scratch / "hashcrbm"))
        self.checksum = hashlib.sha256(self._path.read_bytes()).hexdigest()[:16]

    def train(self, data_file, labels_file, *options, name="model"):
        """The model replaces any earlier one of the same name."""
        path = self.scratch / name
        start = _seconds_of_children()
        done = self._run("train", data_file, "--labels", labels_file, "-o", path, *options)
        return Model(path, _seconds_of_children() - start, done.stderr)

    def scores(self, model, data_file):
        """Each measure under the decision that is meant for it."""
        report = json.loads(self._run("evaluate", model.path, data_file, "--json").stdout)
        return {measure: report[decision][measure] for measure, decision in DECISIONS.items()}

    def probabilities(self, model, data_file):
        lines = self._run("predict", model.path, data_file, "--proba").stdout.splitlines()
        return np.loadtxt(lines[1:], delimiter=",")

    def _run(self, command, *arguments):
        # No result depends on the threads, and one makes CPU time comparable with the peers'.
        line = [self._path, command, *arguments, "--threads", "1"]
        done = subprocess.run(line, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"{command} exited with {done.returncode}:\n{done.stderr}")
        return done


def _seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
