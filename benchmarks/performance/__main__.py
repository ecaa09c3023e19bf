"""Measures hashcrbm's speed beside its baselines, and rewrites docs/performance.md and its plots."""

import argparse
import json
import os
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

sys.dont_write_bytecode = True  # keeps the source tree clean
ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "benchmarks" / name) for name in ("accuracy", "peers")]  # for the data sets and the blocks

import blocks
import rivals
import runs
import sections


def main():
    parser = argparse.ArgumentParser(prog="python3 benchmarks/performance", description=__doc__)
    parser.add_argument("--parts", nargs="*", choices=runs.PARTS, default=runs.PARTS, metavar="PART",
                        help="of %(choices)s; the others keep their last results")
    parts = parser.parse_args().parts
    if not os.environ.get("HASHCRBM_DATA_DIR"):
        parser.error("set HASHCRBM_DATA_DIR to the folder of the data sets")

    results = ROOT / "build" / "performance"
    results.mkdir(parents=True, exist_ok=True)
    possible = list(runs.PARTS)
    if not rivals.installed():
        possible = [part for part in possible if part not in runs.NEED_PYTHON_PACKAGES]
        print("Without scikit-learn, XGBoost and Matplotlib, these parts stay as they are:",
              *runs.NEED_PYTHON_PACKAGES, file=sys.stderr)
    if "python" in possible and not find_spec("hashcrbm"):
        possible.remove("python")
        print("Without the package hashcrbm, the part python stays as it is.", file=sys.stderr)
    for part in filter(possible.__contains__, parts):
        print(f"Measuring {part}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            machine = runs.Machine(ROOT / "build" / "release", Path(os.environ["HASHCRBM_DATA_DIR"]), Path(scratch))
            (results / f"{part}.json").write_text(json.dumps(getattr(runs, part)(machine)))

    page = ROOT / "docs" / "performance.md"
    text = page.read_text(encoding="utf-8")
    for part in possible:
        if (results / f"{part}.json").exists():
            body = getattr(sections, part)(json.loads((results / f"{part}.json").read_text()), page.parent)
            text = blocks.replace(text, part, body)
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
