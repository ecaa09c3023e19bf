"""The page's table and plot."""

from collections.abc import Mapping
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

import blocks
import tables
from trials import ON_TEXT, ON_WORDS, Figures

Results = Mapping[str, Mapping[str, Figures]]  # by set, then by method

# Each figure's title and format, and whether its best value is the highest or the lowest.
COLUMNS = {
    "precision_at_1": ("Precision at 1, %", ".2f", max),
    "precision_at_5": ("Precision at 5, %", ".2f", max),
    "fit_seconds": ("Fit, s", ".2f", min),
    "microseconds": ("µs a row", ".1f", min),
    "peak_megabytes": ("Peak MB", ",.0f", min),
    "model_megabytes": ("Model, MB", ".1f", min),
}
STYLES = {
    ON_WORDS: ("#0072b2", "o"),
    ON_TEXT: ("#56b4e9", "o"),
    "PECOS": ("#d55e00", "s"),
    "napkinXC": ("#009e73", "^"),
    "fastText": ("#cc79a7", "D"),
}


def _table(results: Results) -> str:
    rows = []
    for name, methods in results.items():
        for index, (method, figures) in enumerate(methods.items()):
            rows.append(["" if index else name, method])
            for key, (_, form, best_of) in COLUMNS.items():
                shown = format(figures[key], form)
                best = format(best_of(other[key] for other in methods.values()), form)
                rows[-1].append(f"**{shown}**" if shown == best else shown)
    return tables.table(
        ["Data", "Method", *(title for title, *_ in COLUMNS.values())], rows, (0, 1)
    )


def _draw(results: Results, path: Path) -> None:
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    keys = [key for key in COLUMNS if key != "precision_at_5"]
    panels = figure.subplots(1, len(keys), sharey=True, squeeze=False)[0]
    for axes, key in zip(panels, keys, strict=True):
        title, _, best_of = COLUMNS[key]
        for row, methods in enumerate(results.values()):
            best = best_of(figures[key] for figures in methods.values())
            for method, figures in methods.items():
                colour, marker = STYLES[method]
                x = best - figures[key] if best_of is max else figures[key]
                axes.plot(x, row, marker, color=colour, alpha=0.85, label=None if row else method)
        axes.set_title("Points behind the best\nprecision at 1" if best_of is max else title)
        if best_of is max:
            axes.set(xscale="symlog", xlim=(-0.2, None))
        else:
            axes.set(xscale="log")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.grid(alpha=0.3)
    panels[0].set_yticks(range(len(results)), list(results))
    panels[0].invert_yaxis()
    legend = panels[0].get_legend_handles_labels()
    figure.suptitle(" ")  # keeps room for the legend
    figure.supxlabel("Further left is better")
    figure.legend(*legend, loc="upper center", ncols=len(STYLES), frameon=False)
    # A fixed salt and no date give the same file for the same results.
    with matplotlib.rc_context({"svg.hashsalt": "hashcrbm", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})


def publish(results: Results, docs: Path) -> None:
    _draw(results, docs / "peers.svg")
    page = docs / "performance.md"
    markdown = blocks.replace(page.read_text(encoding="utf-8"), "peers", _table(results))
    page.write_text(markdown, encoding="utf-8")
