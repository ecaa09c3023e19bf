"""Usage: peer.py NAME FOLDER. Fits one peer on one thread, and prints its results as JSON.

Each runs in a process of its own, so that the peak memory is its own.
"""

import json
import re
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from inputs import PREFIX, Inputs

TOP = 5
Result = TypeVar("Result")
# The seconds to fit, the seconds to predict, and the best labels of each test row.
Outcome = tuple[float, float, Sequence[Sequence[str]]]


def _own_seconds(work: Callable[[], Result]) -> tuple[float, Result]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def fastest(run: Callable[[], tuple[float, Result]]) -> tuple[float, Result]:
    """The least seconds of five runs, or of as many as start within five seconds, and a result."""
    seconds, result = run()
    times = [seconds]
    while len(times) < 5 and sum(times) < 5:
        del result  # so that it does not add to the peak
        seconds, result = run()
        times.append(seconds)
    return min(times), result


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    return fastest(lambda: _own_seconds(work))


def _pecos(inputs: Inputs, path: Path) -> Outcome:
    from pecos.utils.smat_util import sorted_csr
    from pecos.xmc import Indexer, LabelEmbeddingFactory
    from pecos.xmc.xlinear.model import XLinearModel

    X, Y, new = inputs.features("train"), inputs.labels(), inputs.features("test")

    def fit() -> XLinearModel:
        embedding = LabelEmbeddingFactory.create(Y, X, method="pifa", threads=1)
        tree = Indexer.gen(embedding, indexer_type="hierarchicalkmeans", threads=1)
        return XLinearModel.train(X, Y, C=tree, Cp=0.5, Cn=0.5, threads=1)

    fitting, model = timed(fit)
    model.save(str(path))
    model = XLinearModel.load(str(path), is_predict_only=True)  # its fast layout
    predicting, scores = timed(lambda: model.predict(new, only_topk=TOP, threads=1))
    scores, names = sorted_csr(scores), inputs.label_names()
    ends = zip(scores.indptr[:-1], scores.indptr[1:], strict=True)
    return fitting, predicting, [[names[i] for i in scores.indices[a:b]] for a, b in ends]


def _napkinxc(inputs: Inputs, path: Path) -> Outcome:
    from napkinxc.models import PLT

    X, Y, new = inputs.features("train"), inputs.labels(), inputs.features("test")

    def fit() -> PLT:
        model = PLT(str(path), loss="l2", liblinear_c=1, threads=1)
        model.fit(X, Y)
        return model

    fitting, model = timed(fit)
    model.load()
    predicting, rows = timed(lambda: model.predict(new, top_k=TOP))
    names = inputs.label_names()
    return fitting, predicting, [[names[i] for i in row] for row in rows]


def _as_in_tutorial(text: str) -> str:
    return re.sub(r"([.!?,'/()])", r" \1 ", text).lower()


def _fasttext(inputs: Inputs, path: Path) -> Outcome:
    import fasttext

    # One-vs-all takes hours with tens of thousands of labels.
    loss = "ova" if len(inputs.label_names()) < 10_000 else "hs"
    tutorial = {"lr": 0.5, "epoch": 25, "wordNgrams": 2, "bucket": 200_000, "dim": 50}
    file = str(inputs.folder / "fasttext.txt")
    with open(file, "w", encoding="utf-8") as lines:
        for tags, text in inputs.rows("train"):
            print(*(PREFIX + tag for tag in tags), _as_in_tutorial(text), file=lines)
    fitting, model = timed(
        lambda: fasttext.train_supervised(file, loss=loss, thread=1, verbose=0, **tutorial)
    )
    model.save_model(str(path / "model"))
    texts = [_as_in_tutorial(text) for _, text in inputs.rows("test")]
    predicting, (rows, _) = timed(lambda: model.predict(texts, k=TOP))
    return fitting, predicting, [[tag.removeprefix(PREFIX) for tag in row] for row in rows]


# Each peer's module, and how it is run.
PEERS = {
    "PECOS": ("pecos", _pecos),
    "napkinXC": ("napkinxc", _napkinxc),
    "fastText": ("fasttext", _fasttext),
}

if __name__ == "__main__":
    name, folder = sys.argv[1], Path(sys.argv[2])
    (folder / name).mkdir()
    print(json.dumps(PEERS[name][1](Inputs(folder), folder / name)))
