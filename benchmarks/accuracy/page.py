"""Writes the tables of the page, each between <!-- begin NAME --> and <!-- end NAME -->."""

from collections import Counter

import numpy as np

import ablation
import blocks
import experiments
import measures
import tables
import text
from mulan import SETS
from peers import LOGISTIC

TITLES = {
    "hamming_loss": "Hamming loss",
    "subset_accuracy": "Subset accuracy",
    "example_f1": "Example F1",
}
PUBLISHED = {"yeast": 20.02, "scene": 8.80}


def splits(results):
    rows, lost = [], 0
    for name in SETS:
        for index, (measure, title) in enumerate(TITLES.items()):
            cell = results.cell(name, measure)
            pair = tables.pair(measure, cell.ours, cell.peers[cell.best_peer], cell.digits)
            outcome = "loss" if cell.lost else "tie" if pair[0] == pair[1] else ""
            rows.append(["" if index else name, title, *pair, cell.best_peer, outcome])
            lost += cell.lost
    header = ["Data", "Measure, %", "hashcrbm", "Best peer", "Which", ""]
    return (
        f"hashcrbm equals or beats the best peer in **{len(rows) - lost} of {len(rows)}** cells. "
        f"The better figure is in bold.\n\n{tables.table(header, rows, (0, 1, 4, 5))}"
    )


def seconds(results):
    rows = []
    for name in SETS:
        theirs = {peer: result["seconds"] for peer, result in results.peers(name).items()}
        times = results.split(name)["seconds"], sum(theirs.values())
        times += theirs[LOGISTIC.name], theirs["XGBoost"]
        rows.append([name, *(f"{time:.1f}" for time in times)])
    header = ["CPU seconds", "hashcrbm", "All peers", "Logistic per label alone", "XGBoost alone"]
    versions = {result["versions"] for name in SETS for result in results.peers(name).values()}
    return f"{tables.table(header, rows)}\n\nThe peers are from {'; '.join(sorted(versions))}."


def probabilities(results):
    formats = {"log_loss": (1, 4), "ranking_loss": (100, 2), "calibration_error": (100, 2)}
    rows = []
    for name in SETS:
        ours = results.split(name)["probabilities"]
        theirs = results.peers(name)[LOGISTIC.name]["probabilities"]
        rows.append([name])
        for measure, (scale, digits) in formats.items():
            pair = tables.pair(measure, scale * ours[measure], scale * theirs[measure], digits)
            rows[-1].append(" / ".join(pair))
    header = ["hashcrbm / logistic", "Log loss", "Ranking loss, %", "Calibration error, %"]
    return tables.table(header, rows)


def paper(results):
    rows = []
    for name in experiments.PAPER_SETS:
        folds = results.paper(name)
        losses = np.array([100 * fold["scores"]["hamming_loss"] for fold in folds])
        error = losses.std(ddof=1) / np.sqrt(len(losses))
        chosen = Counter(fold["bits"] for fold in folds)
        counts = " / ".join(str(chosen[bits]) for bits in experiments.PAPER_BITS)
        mean, published = losses.mean(), PUBLISHED[name]
        gap = f"{abs(mean - published):.2f} {'worse' if mean > published else 'better'}"
        rows.append([name, f"{mean:.2f} ± {error:.2f}", f"{published:.2f}", gap, counts])
    widths = " / ".join(map(str, experiments.PAPER_BITS))
    header = ["Hamming loss, %", "`--paper`", "Published", "Gap", f"Folds with {widths} bits"]
    return tables.table(header, rows)


def hidden(results):
    rows = []
    for name in experiments.HIDDEN_SETS:
        runs = results.hidden(name, "unknown"), results.hidden(name, "zero"), results.split(name)
        for index, (measure, title) in enumerate(TITLES.items()):
            unknown, zero, whole = (100 * run["scores"][measure] for run in runs)
            margin = measures.merit(measure, unknown - zero)
            pair = tables.pair(measure, unknown, zero, 2)
            rows.append(["" if index else name, title, *pair, f"{margin:+.2f}", f"{whole:.2f}"])
    header = ["Data", "Measure, %", "Written as `?`", "Written as 0", "Gain", "Nothing hidden"]
    return tables.table(header, rows, (0, 1))


def text_sets(results):
    return text.section({name: results.text(name) for name in text.SETS})


def ablations(results):
    return ablation.section({name: results.ablation(name) for name in ablation.SETS})


def rewritten(page, results, with_text_sets):
    sections = [splits, seconds, probabilities, paper, hidden]
    for section in sections + ([text_sets, ablations] if with_text_sets else []):
        page = blocks.replace(page, section.__name__, section(results))
    return page
