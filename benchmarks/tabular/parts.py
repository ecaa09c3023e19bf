"""How each result is measured, and where it is cached."""

import multiprocessing
import signal
import time
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from boosters import PEERS, LightGBMs, Predictor, Probabilities
from cache import Cache
from frames import LABELS, TableSet

import measures
from peer import fastest, timed
from program import Model, Program

OURS, PREDICTION = "hashcrbm", "tuned-prediction"
TIMED = (OURS, "lightgbm", "tuned", PREDICTION)  # the parts whose times are compared
PARTS = (*TIMED, *(peer for peer in PEERS if peer not in TIMED))
TIME_LIMIT = 240  # CPU seconds for a limited peer on one set
Result = dict[str, Any]


def _scores(data: TableSet, P: Probabilities) -> dict[str, float]:
    Y = data.read("test")[1].to_numpy()
    return {name: measure(Y, P) for name, measure in measures.OF_TABLES.items()}


class Results:
    def __init__(self, folder: Path, program: Program) -> None:
        self._cache, self._program = Cache(folder), program
        self._run = {"run": time.time()}  # tells which times were taken together

    def get(self, name: str, part: str) -> Result:
        return self._cache.get(*self._key(name, part))

    def measure(self, data: TableSet, part: str, again: bool) -> None:
        """Runs one part on one set, if the cache lacks it or `again` is set."""
        key = self._key(data.name, part)
        if again:
            self._cache.forget(*key)
        run = {OURS: self._ours, PREDICTION: self._prediction}.get(part, partial(self._peer, part))
        ensure = partial(self._cache.ensure, *key, measure=lambda: run(data) | self._run)
        if part not in PEERS or not PEERS[part].limited:
            return ensure()

        def limited() -> None:
            signal.setitimer(signal.ITIMER_PROF, TIME_LIMIT)  # its signal ends the process
            ensure()

        child = multiprocessing.get_context("fork").Process(target=limited)
        child.start()
        child.join()
        if child.exitcode == -signal.SIGPROF:
            self._cache.ensure(*key, measure=lambda: {"scores": None})
        elif child.exitcode != 0:
            raise RuntimeError(f"{part} exited with {child.exitcode} on {data.name}")

    def _key(self, name: str, part: str) -> tuple[str, ...]:
        return (OURS, self._program.checksum, name) if part == OURS else (part, name)

    def _tuned_models(self, data: TableSet) -> Path:
        return self._cache.folder / "tuned" / data.name

    def _ours(self, data: TableSet) -> Result:
        program = self._program

        def train() -> tuple[float, Model]:
            model = program.train(data.file("train"), None, "--labels", f"last:{LABELS[data.name]}")
            return model.seconds, model

        def predict() -> tuple[float, int]:
            rows = len(program.probabilities(model, data.file("batch")))
            return program.last_seconds, rows

        fitting, model = fastest(train)
        predicting, rows = fastest(predict)
        return {
            "scores": _scores(data, program.probabilities(model, data.file("test"))),
            "seconds": fitting,
            "microseconds": 1e6 * predicting / rows,
        }

    def _peer(self, part: str, data: TableSet) -> Result:
        peer = PEERS[part]

        def fit() -> Predictor:
            return peer.fit(*data.read("train"))

        fitting, predictor = timed(fit)
        if part == "tuned" and isinstance(predictor, LightGBMs):
            predictor.save(self._tuned_models(data))
        return {
            "scores": _scores(data, predictor(data.read("test")[0])),
            "seconds": fitting,
            "version": f"{peer.package} {version(peer.package)}",
        }

    def _prediction(self, data: TableSet) -> Result:
        """From the files of the model and the rows, as for the program."""
        self.measure(data, "tuned", again=False)
        seconds, P = timed(lambda: LightGBMs.load(self._tuned_models(data))(data.read("batch")[0]))
        return {"microseconds": 1e6 * seconds / len(P)}
