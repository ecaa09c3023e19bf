"""Measures hashcrbm beside PECOS, napkinXC and fastText, for docs/performance.md and its plot."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True  # keeps the source tree clean
ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "benchmarks" / "accuracy"))  # for the text sets and the program

import report
import text
import trials
from inputs import Inputs
from program import Program


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 benchmarks/peers", description=__doc__)
    parser.add_argument(
        "--sets",
        nargs="*",
        choices=text.SETS,
        default=text.SETS,
        metavar="SET",
        help="of %(choices)s; the others keep their last results",
    )
    names = parser.parse_args().sets
    data = os.environ.get("HASHCRBM_DATA_DIR")
    if not data:
        parser.error("set HASHCRBM_DATA_DIR to the folder of the data sets")

    folder = ROOT / "build" / "peers"
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        print(f"Measuring {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            inputs = Inputs(Path(scratch))
            inputs.write(text.TextSet(Path(data) / name, name))
            program = Program(ROOT / "build/release/bin/hashcrbm", Path(scratch))
            (folder / f"{name}.json").write_text(json.dumps(trials.run_all(program, inputs)))

    files = {name: folder / f"{name}.json" for name in text.SETS}
    results = {name: json.loads(file.read_text()) for name, file in files.items() if file.exists()}
    report.publish(results, ROOT / "docs")


if __name__ == "__main__":
    main()
