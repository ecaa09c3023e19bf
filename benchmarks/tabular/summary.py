"""The blocks of the two pages."""

from collections.abc import Mapping
from pathlib import Path
from statistics import geometric_mean

from boosters import PEERS
from frames import LABELS
from parts import OURS, PREDICTION, TIME_LIMIT, TIMED, Results

import blocks
import measures
import tables

TITLES = {
    "log_loss": "Log loss × 100",
    "roc_auc": "ROC AUC, %",
    "average_precision": "Average precision, %",
}
DIGITS = 2  # at which the measures are shown and compared


def accuracy(results: Results) -> str:
    rows, ahead = [], 0
    for name in LABELS:
        methods = [results.get(name, part)["scores"] for part in (OURS, *PEERS)]
        for index, (key, title) in enumerate(TITLES.items()):
            values = [round(100 * scores[key], DIGITS) if scores else None for scores in methods]
            best = max((x for x in values if x is not None), key=lambda x: measures.merit(key, x))
            shown = ["–" if x is None else f"{x:.{DIGITS}f}" for x in values]
            shown = [f"**{s}**" if x == best else s for s, x in zip(shown, values, strict=True)]
            outcome = "loss" if values[0] != best else "tie" if best in values[1:] else ""
            rows.append(["" if index else name, title, *shown, outcome])
            ahead += values[0] == best
    header = ["Data", "Measure", OURS, *(peer.title for peer in PEERS.values()), ""]
    versions = {results.get(name, peer).get("version") for name in LABELS for peer in PEERS}
    return (
        f"hashcrbm equals or beats the best peer in **{ahead} of {len(rows)}** cells. "
        f"The best figure is in bold. A dash marks a peer that did not finish in {TIME_LIMIT} "
        f"CPU seconds.\n\n{tables.table(header, rows, (0, 1, len(header) - 1))}\n\n"
        f"The peers are from {', '.join(sorted(filter(None, versions)))}."
    )


def _ratios(results: Results, unit: str, key: str, peers: Mapping[str, str]) -> str:
    """Each peer's time is followed by its ratio to hashcrbm's."""
    ours = {name: results.get(name, OURS)[key] for name in LABELS}
    columns = [[unit, *LABELS, "Geometric mean"], [OURS, *(f"{x:.2f}" for x in ours.values()), ""]]
    for part, title in peers.items():
        theirs = [results.get(name, part)[key] for name in LABELS]
        ratios = [x / y for x, y in zip(theirs, ours.values(), strict=True)]
        columns.append([title, *(f"{x:.2f}" for x in theirs), ""])
        columns.append(
            ["Ratio", *(f"{x:.2f}" for x in ratios), f"**{geometric_mean(ratios):.2f}**"]
        )
    header, *rows = zip(*columns, strict=True)
    return tables.table(header, rows)


def speed(results: Results) -> str:
    fits = {part: PEERS[part].title for part in ("lightgbm", "tuned")}
    training = _ratios(results, "Seconds to train", "seconds", fits)
    predicting = _ratios(
        results, "µs to predict a row", "microseconds", {PREDICTION: fits["tuned"]}
    )
    titles = {
        OURS: "hashcrbm",
        "lightgbm": "LightGBM",
        "tuned": "tuned LightGBM's training",
        PREDICTION: "tuned LightGBM's prediction",
    }
    runs = {part: {results.get(name, part)["run"] for name in LABELS} for part in TIMED}
    latest = max(map(max, runs.values()))
    earlier = ", ".join(titles[part] for part in TIMED if runs[part] != {latest})
    note = f"\n\nNot timed anew in the latest run: {earlier}." if earlier else ""
    return f"{training}\n\n{predicting}{note}"


def publish(results: Results, docs: Path) -> None:
    """Both pages or neither, so that they describe the same build of the program."""
    bodies = {docs / "accuracy.md": accuracy(results), docs / "performance.md": speed(results)}
    for page, body in bodies.items():
        markdown = blocks.replace(page.read_text(encoding="utf-8"), "tabular", body)
        page.write_text(markdown, encoding="utf-8")
