"""Draws how far hashcrbm is from the best peer."""

import matplotlib
from matplotlib.figure import Figure

from mulan import SETS
from page import TITLES

AHEAD, BEHIND = "#0072b2", "#d55e00"


def _lead(cell):
    """Hamming losses differ twentyfold between sets, so theirs is relative."""
    best = round(cell.peers[cell.best_peer], cell.digits)
    return 100 * cell.lead / best if cell.measure == "hamming_loss" else cell.lead


def _panel(axes, cells):
    leads = [_lead(cell) for cell in cells]
    for row, (cell, lead) in enumerate(zip(cells, leads)):
        colour = BEHIND if cell.lost else AHEAD
        axes.plot([0, lead], [row, row], color=colour, linewidth=2)
        axes.plot(lead, row, "o", color=colour, markerfacecolor="white" if cell.lost else colour)
        axes.annotate(
            f"{lead:+.1f}" if lead else "0", (lead, row), (0, 6), textcoords="offset points", ha="center",
            color=colour, fontsize=8, bbox={"color": "white", "pad": 0},
        )
    axes.axvline(0, color="black", linewidth=0.8, zorder=0)
    axes.margins(x=0.15)
    axes.tick_params(left=False)
    axes.spines[["left", "top", "right"]].set_visible(False)


def draw(results, path):
    figure = Figure(figsize=(9, 4), layout="constrained")
    panels = figure.subplots(1, len(TITLES), sharey=True)
    for axes, (measure, title) in zip(panels, TITLES.items()):
        _panel(axes, [results.cell(name, measure) for name in SETS])
        axes.set_title(title, fontsize=11)
        axes.set_xlabel("% lower" if measure == "hamming_loss" else "points higher")
    panels[0].set_yticks(range(len(SETS)), SETS)
    panels[0].set_ylim(len(SETS) - 0.5, -0.8)
    figure.suptitle("hashcrbm's lead over the best peer")
    # A fixed salt and no date give the same file for the same results.
    with matplotlib.rc_context({"svg.hashsalt": "hashcrbm", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})
