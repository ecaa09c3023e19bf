"""Every form of X as the library's features."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from hashcrbm._core import ColumnOptions, Encoder, Features, Schema, Table
from hashcrbm._tables import as_rows, cells, column, is_frame, is_sparse, names_of

# The schema of an array without gaps needs only a sample, for each column's usual values.
_ROWS_FOR_SCHEMA = 2000


def _positions(count: int) -> list[str]:
    return [f"x{position}" for position in range(count)]


def _are_texts(X: Any) -> bool:
    is_flat = isinstance(X, list) or (isinstance(X, np.ndarray) and X.ndim == 1)
    return is_flat and (len(X) == 0 or any(isinstance(row, str | bytes) for row in X))


def _are_records(X: Any) -> bool:
    return isinstance(X, list) and len(X) > 0 and isinstance(X[0], Mapping)


def _array(X: Any) -> NDArray[Any]:
    """With rows and columns. It has objects where it is not all numbers."""
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "fiub" and X.shape[1] > 0:
        return X  # scikit-learn's check takes longer than a prediction.
    if np.asarray(X).dtype.kind in "OUS":
        X = np.array(X, dtype=object)
    array: NDArray[Any] = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    return array


def _named_table(X: Any, wanted: set[str] | None = None) -> tuple[Table, list[str]] | None:
    """Of a frame or records, with only the `wanted` columns, whose names are case-folded."""

    def is_wanted(name: str) -> bool:
        return wanted is None or name.casefold() in wanted

    if _are_records(X):
        keys = [key for key in {key: 0 for row in X for key in row} if is_wanted(str(key))]
        names = [str(key) for key in keys]
        return Table("X", names, [cells(row.get(key) for row in X) for key in keys], False), names
    if is_frame(X) and (header := names_of(X)):
        places = [place for place, name in enumerate(header) if is_wanted(name)]
        names = [header[place] for place in places]
        return Table("X", names, [column(X.iloc[:, place]) for place in places], False), names
    return None


def _table(array: NDArray[Any], names: list[str]) -> Table:
    numbers = array.view(np.uint8) if array.dtype == bool else array
    return Table("X", names, [column(values) for values in numbers.T], False)


def _texts(texts: Any, name: str) -> Table:
    return Table("X", [name], [cells(texts)], True)


def learn_inputs(
    given: Any, labels: Schema, options: ColumnOptions
) -> tuple[Schema, Features, list[str] | None]:
    """The whole schema, the features, and the names of X's columns unless it is sparse."""
    X = as_rows(given)
    told = {*options.text, *options.nominal, *options.numeric, *options.ignore}
    if is_sparse(X):
        if told:
            raise ValueError("a sparse X has no named columns for text, nominal, numeric or ignore")
        return labels.with_numbered_features(X.shape[1]), Features.sparse(X), None
    features = None
    if named := _named_table(X):
        table, names = named
        if is_frame(X):
            kinds = zip(names, X.dtypes, strict=True)
            options.nominal += [n for n, kind in kinds if kind == "category" and n not in told]
    elif _are_texts(X):
        name = getattr(given, "name", None)
        names = [name if isinstance(name, str) else "text"]
        table = _texts(X, names[0])
    else:
        array = _array(X)
        names = _positions(array.shape[1])
        if array.dtype.kind in "fiub":
            options.numeric += [name for name in names if name not in told]
            features = None if told else Features.dense(array)
        step = 1 if features is None else len(array) // _ROWS_FOR_SCHEMA + 1
        table = _table(array[::step], names)
    schema = labels.with_inputs(table, options)
    return schema, schema.encode_features(table) if features is None else features, names


class InputReader:
    """Reads later rows as training's were read."""

    def __init__(self, schema: Schema, names: list[str] | None) -> None:
        """`names` are those of training's columns, with the ones that were left out."""
        inputs = schema.input_names
        self._first_index, self._indices = schema.numbered_features
        self.names = names or inputs
        self.width = len(self.names) or self._indices
        self.is_named = self.names != _positions(len(self.names))
        self._encoder = Encoder(schema)
        self._wanted = {name.casefold() for name in inputs}
        self._only_input = inputs[0] if len(inputs) == 1 else None
        self._is_plain = schema.is_plain and self.names == inputs

    def features(self, X: Any) -> Features:
        rows = self._read(X, self._is_plain)
        if isinstance(rows, Features):
            return rows
        features, unseen = self._encoder.encode(rows)
        if unseen:
            warnings.warn(unseen.rstrip(), stacklevel=4)
        return features

    def table(self, X: Any) -> Table:
        rows = self._read(X, self._indices > 0)
        return Table.numbered(rows, self._first_index) if isinstance(rows, Features) else rows

    def _read(self, X: Any, wants_features: bool) -> Features | Table:
        if type(X) is not np.ndarray or X.ndim != 2:
            X = as_rows(X)
            if is_sparse(X):
                self._check_width(X.shape[1])
                if wants_features:
                    return Features.sparse(X)
                X = X.toarray()
            elif is_frame(X) and (
                not self.is_named or (wants_features and X.columns.tolist() == self.names)
            ):
                X = X.to_numpy()
            elif named := _named_table(X, self._wanted):
                return named[0]
            elif _are_texts(X):
                if self._only_input is None:
                    raise ValueError(f"X must have rows of {self.width} values each")
                return _texts(X, self._only_input)
        array = _array(X)
        self._check_width(array.shape[1])
        if wants_features and (array.dtype.kind in "fiub" or not self.names):
            if (features := Features.dense(array)) is not None:
                return features
            if not self.names:
                raise ValueError("X has NaN, and this model does not know what stands for it")
        return _table(array, self.names)

    def _check_width(self, width: int) -> None:
        if width != self.width:
            raise ValueError(
                f"X has {width} features, but HashCRBM is expecting {self.width} features as input"
            )
