import io
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

TOPICS = {
    "baking|bread": ["bread", "dough", "dense", "loaf"],
    "boiling|eggs": ["egg", "boil", "yolk", "shell"],
    "grilling": ["steak", "coals", "grill", "sear"],
    "storage": ["freeze", "fridge", "keep", "thaw"],
}


@pytest.fixture(scope="session")
def posts():
    """Two words of a title give its tags, and a score above 50 adds "popular"."""
    random = np.random.default_rng(1)
    filler = ["why", "is", "my", "so", "how", "do", "I", "a", "the", "long", "crème"]
    rows = []
    for topic in random.choice(list(TOPICS), 600):
        words = [*random.choice(TOPICS[topic], 2), *random.choice(filler, 5)]
        score = int(random.integers(0, 70))
        rows.append((" ".join(random.permutation(words)), score, topic + "|popular" * (score > 50)))
    return pd.DataFrame(rows, columns=["title", "score", "tags"])


@pytest.fixture(scope="session")
def signs():
    """Each of four labels is the sign of a feature."""
    X = np.random.default_rng(2).normal(size=(400, 6))
    return X, (X[:, :4] > 0).astype(int)


@pytest.fixture(scope="session")
def build():
    """The folder of a C++ build that has the program."""
    if "HASHCRBM_BUILD_DIR" not in os.environ:
        pytest.skip("HASHCRBM_BUILD_DIR is not set")
    return Path(os.environ["HASHCRBM_BUILD_DIR"])


@pytest.fixture
def program(build, tmp_path):
    """Runs the program in the test's folder, and reads what it prints as a frame."""

    def run(line):
        done = subprocess.run(
            [build / "bin/hashcrbm", *line.split()], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return pd.read_csv(io.StringIO(done.stdout)) if done.stdout else None

    return run
