"""A table with text and gaps, turned into one matrix of floats that trees can walk."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sklearn.utils import check_array

NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
TIMES = {"datetime64", "datetime", "date", "timedelta64", "timedelta", "time", "period"}
TEXT = pd.StringDtype(na_value=np.nan)


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers stay as they are, with NaN for missing. Categories become the codes 0, 1, …"""

    name: str
    categories: pd.Index | None = None
    whole: bool = False  # its categories are whole numbers that the user may take for amounts

    @property
    def missing(self) -> int:
        """The code for a missing value. The next code stands for any category never seen."""
        return 0 if self.categories is None else len(self.categories)

    def gaps(self, encoded: np.ndarray) -> np.ndarray:
        return np.isnan(encoded) if self.categories is None else encoded >= self.missing

    def encode(self, cells: pd.Series) -> np.ndarray:
        if self.categories is None:
            return _floats(cells, self.name)
        if not self._is_text and infer_dtype(cells) not in NUMBERS:
            cells = pd.Series(_floats(cells, self.name))
        codes, found = _distinct(cells)
        if self._is_text and infer_dtype(found) in NUMBERS and len(found) and self._only_words:
            raise ValueError(f"Column {self.name!r} held text in training, but now numbers.")
        return self.recode(codes, found)

    def recode(self, codes: np.ndarray, found: Any) -> np.ndarray:
        """From codes that stand for the values ``found``, or −1 for none, to this column's own."""
        new = self.missing + 1
        keys = map(str, found.tolist()) if self._is_text else np.asarray(found).tolist()
        own = np.fromiter(map(self._code_of.get, keys, repeat(new)), np.int64)
        if self.whole:
            _refuse_fractions(found[own == new], self.name)
        return np.append(own, self.missing)[codes]

    @cached_property
    def _code_of(self) -> dict[Any, int]:
        known = [] if self.categories is None else self.categories.tolist()
        return {category: code for code, category in enumerate(known)}

    @property
    def _is_text(self) -> bool:
        return self.categories is not None and isinstance(self.categories.dtype, pd.StringDtype)

    @property
    def _only_words(self) -> bool:
        return self.missing > 0 and pd.to_numeric(self.categories, errors="coerce").isna().all()


def as_table(X: Any) -> pd.DataFrame | np.ndarray:
    """A DataFrame, or else a matrix of numbers. Refuses an empty table, or anything else."""
    if isinstance(X, pd.DataFrame):
        if X.empty:
            raise ValueError(f"X needs at least one row and one column, but has shape {X.shape}.")
        if X.columns.has_duplicates:
            raise ValueError(
                f"X has more than one column called {X.columns[X.columns.duplicated()][0]!r}."
            )
        return X
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "iuf":
        return X  # checking this takes longer than predicting a hundred rows
    table = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    if table.dtype.kind in "iuf":
        return table
    # Asking for objects keeps the numbers in a list such as [["red", 1.5]] from turning into text.
    return pd.DataFrame(np.asarray(X, dtype=object))


def learn_columns(
    table: pd.DataFrame | np.ndarray, nominal: bool
) -> tuple[tuple[Column, ...], np.ndarray]:
    """What each column holds, and the table encoded. ``nominal`` takes whole numbers as codes."""
    labels = table.columns.tolist() if isinstance(table, pd.DataFrame) else range(table.shape[1])
    names = [f"x{label}" if isinstance(label, int) else str(label) for label in labels]
    if not nominal and _only_numbers(table):
        columns = tuple(map(Column, names))
        values = _finite(_matrix(table), columns)
        # A DataFrame's column that is all gaps may hold text later on.
        if isinstance(table, np.ndarray) or not np.isnan(values[0]).any():
            return columns, values
    cells = (cells for _, cells in pd.DataFrame(table).items())
    columns, encoded = zip(*map(_learn, cells, names, repeat(nominal)), strict=True)
    return columns, _finite(np.stack(encoded, axis=1, dtype=float), columns)


def encode(table: pd.DataFrame | np.ndarray, columns: tuple[Column, ...]) -> np.ndarray:
    """The table as floats, rows × columns."""
    if all(column.categories is None for column in columns) and _only_numbers(table):
        return _finite(_matrix(table), columns)
    cells = (cells for _, cells in pd.DataFrame(table).items())
    return _finite(np.stack(list(map(Column.encode, columns, cells)), axis=1, dtype=float), columns)


def parts_read_alike(table: pd.DataFrame | np.ndarray, columns: tuple[Column, ...]) -> bool:
    """Would any of its rows, by themselves, be read as they are in the whole table?

    Not if a column mixes numbers with text, nor if it has codes that pass only for being common.
    """
    codes = [np.asarray(column.categories, dtype=float) for column in columns if column.whole]
    if any((found != found.round()).any() for found in codes):
        return False
    if isinstance(table, np.ndarray):
        return True
    loose = [
        getattr(kind, "categories", table.iloc[:, j])
        for j, kind in enumerate(table.dtypes.tolist())
        if kind.name in ("object", "category")
    ]
    return not any(infer_dtype(cells) in ("mixed", "mixed-integer") for cells in loose)


def _only_numbers(table: pd.DataFrame | np.ndarray) -> bool:
    """Then no column needs looking at by itself."""
    if isinstance(table, np.ndarray):
        return True
    return all(isinstance(kind, np.dtype) and kind.kind in "iuf" for kind in table.dtypes.tolist())


def _matrix(table: pd.DataFrame | np.ndarray) -> np.ndarray:
    return np.asarray(table if isinstance(table, np.ndarray) else table.to_numpy(), float)


def _finite(values: np.ndarray, columns: tuple[Column, ...]) -> np.ndarray:
    if np.isinf(values).any():
        name = columns[np.isinf(values).any(axis=0).argmax()].name
        raise ValueError(f"Column {name!r} has an infinite value. Use NaN for a missing one.")
    return values


def _learn(cells: pd.Series, name: str, nominal: bool) -> tuple[Column, np.ndarray]:
    """A column, and its cells encoded. Its categories are those that occur."""
    kind = infer_dtype(cells)
    if kind in TIMES or kind == "complex":
        raise ValueError(
            f"Column {name!r} holds {kind} values. A tree takes real numbers and text: "
            "turn it into one of them, such as a year or a number of days."
        )
    numeric = kind in NUMBERS and not pd.isna(cells.values).all()
    if numeric and not nominal:
        return Column(name), _floats(cells, name)
    codes, found = _distinct(cells)
    if numeric:
        column = Column(name, _codes(found, cells.count(), name), whole=True)
    else:
        column = Column(name, _categories(found))
    return column, column.recode(codes, found)


def _distinct(cells: pd.Series) -> tuple[np.ndarray, Any]:
    """A code for each cell, with −1 for missing, and an array of the values that they stand for."""
    return pd.factorize((cells.astype("str") if infer_dtype(cells) == "mixed" else cells).values)


def _categories(found: Any) -> pd.Index:
    """Sorted, unless they have an order already."""
    ordered = False
    if isinstance(found, pd.Categorical):
        found, ordered = found.categories[np.sort(found.codes)], found.ordered
        if infer_dtype(found) in NUMBERS:
            return found if ordered else found.sort_values()
    words = dict.fromkeys(map(str, found.tolist()))
    return pd.Index(list(words) if ordered else sorted(words), dtype=TEXT)


def _codes(found: Any, n_cells: int, name: str) -> pd.Index:
    """Whole numbers are categories, and stay so if a few codes were shifted, as by centring."""
    found = pd.Index(sorted(found))
    if np.isinf(values := found.to_numpy(dtype=float)).any():
        raise ValueError(f"Column {name!r} has an infinite value. Use NaN for a missing one.")
    steps = np.diff(values)
    if n_cells < 20 * len(found) or (abs(steps - steps.round().clip(1)) > 1e-9).any():
        _refuse_fractions(found, name)
    return found


def _refuse_fractions(found: Any, name: str) -> None:
    values = np.asarray(found, dtype=float)
    if (odd := values != values.round()).any():
        raise ValueError(
            f"ID3 needs categories, but column {name!r} has fractional numbers such as "
            f"{found[odd.argmax()]}. Discretise it first, say with pd.qcut(column, 4), or use C45 "
            "or CARTClassifier, which find their own thresholds."
        )


def _floats(cells: pd.Series, name: str) -> np.ndarray:
    if cells.dtype.kind in "mMc":
        raise ValueError(f"Column {name!r} held real numbers in training, but now {cells.dtype}.")
    try:
        return cells.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column {name!r} held numbers in training, but now: {error}.") from None
