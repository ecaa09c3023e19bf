"""Every form of y as the library's labels."""

from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from hashcrbm._core import ColumnOptions, Labels, Schema, Table
from hashcrbm._tables import LISTS, as_rows, cell, cells, column, is_frame, names_of

_NO_GROUP = 2**32 - 1


def _is_row_of_flags(row: object, length: int) -> bool:
    return (
        isinstance(row, list | tuple | np.ndarray)
        and len(row) == length
        and all(isinstance(x, Real | np.bool_) and (x in (0, 1) or x != x) for x in row)
    )


def _matrix(y: Any, may_be_lists: bool = True) -> Any:
    """Nothing if y has names for its columns, or one value or one list of tags for each row."""
    if sparse.issparse(y):
        return y
    if is_frame(y):
        return None if names_of(y) else _matrix(y.to_numpy(), may_be_lists)
    if isinstance(y, np.ndarray) and y.ndim != 1 and y.dtype.kind in "fiubc":
        if y.ndim != 2 or y.dtype.kind == "c":
            raise ValueError(f"y must have real rows and columns, but is {y.shape} of {y.dtype}")
        if y.shape[1] == 1 and not _is_row_of_flags(y[:, 0], len(y)):
            return None  # It may number classes.
        return sparse.csr_array(y.astype(np.float32) if y.dtype == np.float16 else y)
    length = len(y[0]) if len(y) > 0 and isinstance(y[0], LISTS) else 0
    if may_be_lists and length > 0 and all(_is_row_of_flags(row, length) for row in y):
        return sparse.csr_array(np.array(list(y), dtype=float))
    return None


def _values(y: Any) -> Any:
    """Those of y's one column, or nothing if it has several."""
    if is_frame(y):
        return None if y.shape[1] > 1 and names_of(y) else _values(y.to_numpy())
    return y[:, 0] if isinstance(y, np.ndarray) and y.shape[1:] == (1,) else y


def _table(y: Any, name: str) -> Table:
    """`name` is for a y that has none."""
    names = (names_of(y) if is_frame(y) else None) or [name]
    if (values := _values(y)) is not None:
        return Table("y", names, [cells(values)], False)
    return Table("y", names, [column(values) for _, values in y.items()], False)


def _has_lists(y: Any) -> bool:
    values = _values(y)
    return values is not None and any(isinstance(row, LISTS) for row in values)


def _tags_by_name(y: Any) -> dict[str, Any]:
    """So that a tag that is a number comes back as one."""
    values = _values(y)
    rows = [] if values is None else (row if isinstance(row, LISTS) else [row] for row in values)
    return {cell(tag): tag for tag in {tag for row in rows for tag in row if isinstance(tag, Real)}}


def classes_of(schema: Schema) -> list[Any]:
    names = schema.label_names
    are_positions = not schema.lists_tags and names == [str(i) for i in range(len(names))]
    return list(range(len(names))) if are_positions else names


def learn_labels(
    given: Any, tag_separator: str | None, inputs_are_sparse: bool
) -> tuple[Schema, Labels, list[Any]]:
    """The schema without its inputs, the labels, and what each is called."""
    y = as_rows(given)
    if (matrix := _matrix(y)) is not None:
        schema = Schema.of_numbered_labels(matrix.shape[1], inputs_are_sparse)
        return schema, Labels(matrix), classes_of(schema)
    if (
        isinstance(y, np.ndarray)
        and y.dtype.kind == "f"
        and (np.isinf(y) | (y > np.floor(y))).any()
    ):
        raise ValueError("y is continuous or infinite, but must have labels")
    name = getattr(given, "name", None)
    table = _table(y, name if isinstance(name, str) else "tags")
    options = ColumnOptions()
    # With a separator, lists such as {0, 1} are never taken for a 0 or 1 for each label.
    options.tag_separator = tag_separator or ("|" if _has_lists(y) else None)
    schema = Schema.of_labels(table, options)
    tags = _tags_by_name(y) if schema.lists_tags else {}
    classes = [tags.get(name, name) for name in classes_of(schema)]
    return schema, schema.encode_labels(table, False), classes


def read_labels(given: Any, schema: Schema, *, is_partial: bool = False) -> Labels:
    """If it is partial, a list of tags or a frame says nothing of the labels that it lacks."""
    y = as_rows(given)
    if (matrix := _matrix(y, may_be_lists=not schema.lists_tags)) is not None:
        return Labels(matrix)
    if _has_lists(y) or (schema.lists_tags and _values(y) is not None):
        labels = schema.encode_tags(_table(y, "tags"))
        return labels.at_least() if is_partial else labels
    return schema.encode_labels(_table(y, schema.label_names[0]), is_partial)


def numbered_groups(groups: Any) -> list[int]:
    """A row whose group is missing shares it with no other."""
    numbers: dict[str, int] = {}
    return [numbers.setdefault(name, len(numbers)) if name else _NO_GROUP for name in cells(groups)]
