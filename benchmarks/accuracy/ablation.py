"""The default model with one part taken away at a time."""

from collections.abc import Mapping

import tables
import text
from mulan import DataSet
from program import Program

SETS = ("yeast", "corel5k", "bibtex", "debtags")
MEASURES = ("precision_at_1", "subset_accuracy", "example_f1")

# Each variant's title and options.
VARIANTS = {
    "default": ("Default", ()),
    "seed": ("Another seed", ("--seed", "1")),
    "no-votes": ("No votes from the ball", ("--no-blend",)),
    "no-hash": ("No hash at all", ("--retriever", "shortlist")),
    "ball-only": ("The ball's sets only", ("--retriever", "hash")),
    "no-hidden": ("No hidden units", ("--hidden-units", "0")),
    "closed": ("The closed model", ("--no-open",)),
}


def variants_for(name: str) -> list[str]:
    """The closed model, whose weights are dense, is not meant for a text set."""
    return [variant for variant in VARIANTS if variant != "closed" or name not in text.SETS]


def measure(program: Program, data: DataSet | text.TextSet, variant: str) -> dict[str, float]:
    _, options = VARIANTS[variant]
    if isinstance(data, text.TextSet):
        return text.measure(program, data, *options)
    model = program.train(data.file("-train.arff"), data.file(".xml"), *options)
    return program.scores(model, data.file("-test.arff")) | {"seconds": model.seconds}


def section(results: Mapping[str, Mapping[str, Mapping[str, float]]]) -> str:
    """`results` has each set's variants."""
    rows = []
    for name in SETS:
        for index, (variant, result) in enumerate(results[name].items()):
            title, options = VARIANTS[variant]
            figures = [f"{100 * result[key]:.2f}" for key in MEASURES]
            flags = f"`{' '.join(options)}`" if options else ""
            rows.append(["" if index else name, title, flags, *figures, f"{result['seconds']:.1f}"])
    titles = (f"{text.TITLES[key]}, %" for key in MEASURES)
    return tables.table(["Data", "Model", "Options", *titles, "CPU seconds"], rows, (0, 1, 2))
