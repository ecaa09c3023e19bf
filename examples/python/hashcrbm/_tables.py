"""Python's values as the cells of a table, which the library then reads as it does a file."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Column = NDArray[Any] | list[str]
LISTS = (list, tuple, set, frozenset, np.ndarray)

_as_json = json.JSONEncoder(
    ensure_ascii=False, default=lambda item: item.item() if isinstance(item, np.generic) else item
).encode


def cell(value: object) -> str:
    """What a CSV file would hold for the value."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bytes):
        return value.decode().strip()
    if isinstance(value, LISTS):
        try:
            return _as_json(list(value))
        except (TypeError, ValueError) as error:
            raise ValueError(f"a list must hold strings or numbers, but is {value!r}") from error
    text = str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)
    return "" if text in ("None", "nan", "NaT", "<NA>") else text


def cells(values: Iterable[object]) -> list[str]:
    return [cell(value) for value in values]


def column(values: Any) -> Column:
    """Of an array or a pandas series. Numbers need not be spelled out."""
    if values.dtype.kind not in "fiu":
        return cells(values if values.dtype.kind == "M" else values.tolist())
    if isinstance(values, np.ndarray):
        return values
    numbers: NDArray[np.float64] = values.to_numpy(float, na_value=np.nan)
    # Long identifiers would lose their last digits.
    is_rounded = values.dtype.kind != "f" and (np.abs(numbers) >= 2**53).any()
    return cells(values.tolist()) if is_rounded else numbers


def is_sparse(values: object) -> bool:
    return sparse.issparse(values)


def is_frame(values: object) -> bool:
    return hasattr(values, "iloc") and hasattr(values, "columns")


def names_of(frame: Any) -> list[str] | None:
    """Nothing if pandas has only numbered the columns."""
    names = frame.columns.tolist()
    return None if all(isinstance(name, int) for name in names) else [str(name) for name in names]


def as_rows(values: Any) -> Any:
    """A frame, a list, a NumPy array or a CSR matrix without repeated entries."""
    if type(values) is np.ndarray or isinstance(values, list) or is_frame(values):
        return values
    if is_sparse(values):
        rows = values.tocsr()
        if rows.ndim != 2 or rows.dtype.kind == "c":
            raise ValueError("a sparse matrix must be real, and have rows and columns")
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
        return rows
    if np.ma.isMaskedArray(values):
        return np.where(np.ma.getmaskarray(values), np.nan, values)
    if isinstance(values, str | bytes | dict):
        raise ValueError(f"a list of rows is needed, not one {type(values).__name__}")
    return np.asarray(values) if hasattr(values, "__array__") else list(values)
