"""From a file to a DataFrame."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks

from mlcourse.tables.columns import Array, Column, str_array
from mlcourse.tables.header import name_among, named
from mlcourse.tables.limits import check_bytes
from mlcourse.tables.numbers import is_number, one_reading, readings
from mlcourse.tables.text import text_columns
from mlcourse.tables.words import dates_or_words

TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|average|合计|总计|總計|合計):?")


def read_table(
    path: str | Path,
    encoding: str = "utf-8",
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    missing: Collection[str] = (),
    text: Collection[str] = (),
) -> pd.DataFrame:
    """Read a CSV, TSV or xlsx file into a DataFrame.

    Most files need no option, and an error names the one that would help: ``encoding`` for text
    that is not Unicode, ``sheet`` for a workbook with several, ``decimal`` ("." or ",") to settle
    numbers such as 1,234, ``missing`` for further ways of writing "no value", and ``text`` for
    columns to leave as they are written.
    """
    path = Path(path).expanduser()
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    check_bytes(path.stat().st_size)
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers", ".parquet", ".zip", ".gz"):
        raise ValueError(f"{path.suffix} files cannot be read. Save {path.name} as CSV or xlsx.")
    if suffix in (".xlsx", ".xlsm"):
        from mlcourse.tables.workbooks import sheet_columns

        (header, columns), separator = sheet_columns(path, sheet), ""
    else:
        header, columns, separator = text_columns(path, encoding)
    columns = named(header, columns)
    names = [column.name for column in columns]
    as_text = [name_among(names, name) for name in _listed(text)]
    arrays = _arrays(columns, as_text, _listed(missing), decimal, separator)
    arrays, last = _without_empty_rows(arrays)
    if _is_labelled_total(columns, last) or _adds_up(arrays):
        line = columns[0].lines[last]
        raise ValueError(f"Line {line} is a row of totals, not an example. Remove it.")
    return _frame(names, arrays)


def _listed(names: Collection[str]) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]


def _arrays(
    columns: list[Column], text: list[str], missing: list[str], decimal: str | None, separator: str
) -> list[Array]:
    """Each column as numbers, dates or words. One that shows its decimal mark settles the rest."""
    trusted = not any(map(is_number, missing))  # -999 is then no plain number
    found, present = {}, {}
    for column in columns:
        if column.plain and trusted and column.name not in text:
            found[column] = column.plain
        else:
            present[column] = column.present(missing)
            found[column] = {} if column.name in text else readings(column, present[column])
    shown = {mark for marks in found.values() if len(marks) == 1 for mark in marks}
    decimal = decimal or (shown.pop() if len(shown) == 1 else None)

    def array(column: Column) -> Array:
        if found[column]:
            return one_reading(column, found[column], decimal, separator)
        if column.name in text:
            return column.words({value: value for value in present[column]})
        return dates_or_words(column, present[column])

    return [*map(array, columns)]


def _without_empty_rows(arrays: list[Array]) -> tuple[list[Array], int]:
    """The rows that have a value, and where the last of them was."""
    empty = np.True_
    for array in reversed(arrays):  # the last column, as the target, seldom has gaps
        empty = empty & pd.isna(array)
        if not np.count_nonzero(empty):
            return arrays, -1
    if not len(rows := np.flatnonzero(~empty)):
        raise ValueError("Every cell below the column names is missing.")
    return [array[rows] for array in arrays], rows[-1]


def _is_labelled_total(columns: list[Column], row: int) -> bool:
    labels = [column[row] for column in columns if not column.plain]
    if not any(map(TOTAL.fullmatch, labels)):
        return False
    label = next(filter(None, (column[row] for column in columns)))
    times = sum(column.counts()[label] for column in columns if not column.plain)
    return bool(TOTAL.fullmatch(label)) and times == 1


def _adds_up(arrays: list[Array]) -> bool:
    """Whether each number in the last row is the sum of those above it."""
    varied = []
    for array in arrays:
        if array.dtype.kind in "if" and (last := float(array[-1])) == last:
            above = array[:-1][~np.isnan(array[:-1])]
            total = float(above.sum())
            if not (total == last or abs(total - last) <= 1e-5 * abs(last) < np.inf):
                return False
            varied.append(above)
    return any(len(np.unique(above)) > 4 for above in varied)


def _frame(names: list[str], arrays: list[Array]) -> pd.DataFrame:
    """Whole numbers become integers. ``pd.DataFrame`` would take longer than the reading did."""
    blocks, places = [], np.arange(len(arrays))
    numbers: dict[str, list[int]] = {"int64": [], "float64": []}
    for i, array in enumerate(arrays):
        if array.dtype.kind in "if":
            numbers["int64" if _is_whole(array) else "float64"].append(i)
        else:
            blocks.append((array[None] if array.dtype.kind == "M" else array, places[i : i + 1]))
    for kind, chosen in numbers.items():
        if chosen:
            blocks.append((np.array([arrays[i] for i in chosen], kind), np.array(chosen)))
    return create_dataframe_from_blocks(
        blocks, pd.RangeIndex(len(arrays[0])), pd.Index(str_array(names), copy=False)
    )


def _is_whole(numbers: np.ndarray) -> bool:
    return numbers.dtype.kind == "i" or (
        numbers[0].is_integer()
        and not np.count_nonzero(np.rint(numbers) != numbers)
        and abs(numbers).max() < 2**53
    )
