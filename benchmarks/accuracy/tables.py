"""The Markdown of the page's tables."""

from collections.abc import Container, Iterable, Sequence

import measures


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: Container[int] = (0,)
) -> str:
    rule = ["---" if column in text_columns else "--:" for column in range(len(header))]
    return "\n".join("| " + " | ".join(row) + " |" for row in (header, rule, *rows))


def pair(measure: str, ours: float, theirs: float, digits: int) -> list[str]:
    """The two numbers, with the better one in bold unless they look the same."""
    shown = [f"{value:.{digits}f}" for value in (ours, theirs)]
    if shown[0] != shown[1]:
        better = int(measures.merit(measure, ours - theirs) < 0)
        shown[better] = f"**{shown[better]}**"
    return shown
