"""Measures hashcrbm beside LightGBM, CatBoost and BOOMER on tables, for two pages of docs/."""

# It must set the path and the threads before it imports.
# ruff: noqa: E402

import argparse
import os
import sys
import tempfile
from itertools import product
from pathlib import Path

sys.dont_write_bytecode = True  # keeps the source tree clean
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "benchmarks" / name) for name in ("accuracy", "peers")]

import summary
from cache import NotMeasured
from frames import LABELS, TableSet
from parts import PARTS, TIMED, Results

from program import Program


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 benchmarks/tabular", description=__doc__)
    add = parser.add_argument
    for flag, choices, meaning in (("--sets", tuple(LABELS), "SET"), ("--parts", PARTS, "PART")):
        add(
            flag,
            nargs="+",
            choices=choices,
            default=choices,
            metavar=meaning,
            help="of %(choices)s",
        )
    add("--again", action="store_true", help="measure the parts even if they are in the cache")
    for flag, default, meaning in (
        ("--program", "build/release/bin/hashcrbm", "the program to measure"),
        ("--cache", "build/tabular", "the folder of results"),
    ):
        add(flag, type=Path, default=ROOT / default, help=f"{meaning} (default: {default})")
    arguments = parser.parse_args()
    root = os.environ.get("HASHCRBM_DATA_DIR")
    if not root:
        parser.error("set HASHCRBM_DATA_DIR to the folder of the data sets")

    with tempfile.TemporaryDirectory() as scratch:
        sets = [TableSet(Path(scratch), name) for name in arguments.sets]
        try:
            results = Results(arguments.cache, Program(arguments.program, Path(scratch)))
            for data in sets:
                data.unpack(Path(root))
        except FileNotFoundError as error:
            parser.error(f"{error.filename} is missing")

        # The timed parts take turns, so that a busy spell slows them all. The slow peers come last.
        for group in (TIMED, *([part] for part in PARTS if part not in TIMED)):
            for data, part in product(sets, group):
                if part in arguments.parts:
                    results.measure(data, part, arguments.again)
        try:
            summary.publish(results, ROOT / "docs")
        except NotMeasured as missing:
            print(f"Left the pages as they were. Not yet measured: {missing}.", file=sys.stderr)


if __name__ == "__main__":
    main()
