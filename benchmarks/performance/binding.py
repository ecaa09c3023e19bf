"""The Python package's timings, taken as bench_real_data takes those of C++."""

from pathlib import Path
from timeit import repeat

import mulan
from hashcrbm import HashCRBM


def timings(data: Path, name: str) -> list[float]:
    """The seconds of a fit, and the microseconds for a row in a batch and alone."""
    sets = mulan.DataSet(data, name)
    X, Y, new = sets.train.X, sets.train.Y, sets.test.X
    model = HashCRBM(threads=1)
    fit = min(repeat(lambda: model.fit(X, Y), number=1, repeat=3))
    batch = min(repeat(lambda: model.predict(new), number=1, repeat=10))
    rows = [new[i : i + 1] for i in range(new.shape[0])]
    alone = min(repeat(lambda: [model.predict(row) for row in rows], number=1, repeat=1))
    return [fit, 1e6 * batch / len(rows), 1e6 * alone / len(rows)]
