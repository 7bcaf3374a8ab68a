"""Find the row of names, and give each column its name."""

import difflib
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlcourse.tables.columns import MISSING, NO_NUMBER, Column, cleaned
from mlcourse.tables.numbers import is_number

Rows = Iterable[tuple[int, Sequence[str]]]  # the cells of each row, with its line number


class Header(NamedTuple):
    line: int
    cells: list[str]


def find_header(rows: Rows, widest: int) -> Header:
    """The first line that is over half full. Above it may be a title or a few details.

    No row is to have more than ``widest`` cells, so one that fills as many ends the search.
    """
    seen, filled = {}, {}
    for line, row in rows:
        if any(cells := cleaned(row)):
            seen[line], filled[line] = cells, len(cells) - cells.count("")
            if filled[line] >= widest or len(seen) == 200:
                break
    if not seen:
        raise ValueError("The file is empty.")
    width = max(filled.values())
    if width < 2:
        raise ValueError(
            "The file has only one column. Part the columns with commas, semicolons or tabs."
        )
    top = next(
        line
        for line, count in filled.items()
        if count > width / 2 or (width == 2 and not seen[line][0])
    )
    above = top - 1
    if filled.get(above, 0) > 1 and len(seen[above]) >= len(seen[top]):
        raise ValueError(
            f"The column names could be on line {above} or on line {top}. Keep one row of "
            "names, with a name for every column."
        )
    return Header(top, seen[top])


def named(header: Header, columns: list[Column]) -> list[Column]:
    """The columns that have a name or a value, each under its name."""
    if all(column.is_blank() for column in columns):
        raise ValueError(f"There are no rows below the column names on line {header.line}.")
    for column, name in zip(columns, header.cells, strict=False):
        column.name = " ".join(name.split())
    columns = [column for column in columns if column.name or not column.is_blank()]
    columns[0].name = columns[0].name or "row"  # pandas and R save their row labels under no name
    _check_names(columns, header.line)
    return columns


def _check_names(columns: list[Column], line: int) -> None:
    names = [column.name for column in columns]
    numbers = [name for name in names if not name[:1].isalpha() and is_number(name)]
    if numbers and not (_is_series(numbers) or _a_word_heads_numbers(columns)):
        raise ValueError(
            f"Line {line} should name the columns, but holds the number {numbers[0]}. Put a row "
            "of names above the data, with a letter in each name."
        )
    if "" in names:
        raise ValueError(
            f"Column {names.index('') + 1} has no name on line {line}. Name every column, and "
            "remove any notes above or beside the table."
        )
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise ValueError(f"Line {line} gives {count} columns the same name, {name!r}.")
    if not any(c.plain and _is_word(c.name) for c in columns) and all(
        column.name in column.values for column in columns
    ):
        raise ValueError(
            f"The names on line {line} come again among the data. Keep one row of column names, "
            "at the top."
        )


def _is_word(name: str) -> bool:
    return not (is_number(name) or name.lower() in MISSING or name.lower() in NO_NUMBER)


def _is_series(numbers: list[str]) -> bool:
    """Such as years, or 0, 1, 2."""
    return all(map(str.isdecimal, numbers)) and set(np.diff([*map(int, numbers)])) == {1}


def _a_word_heads_numbers(columns: list[Column]) -> bool:
    rows = (row for row in range(len(columns[0].lines)) if any(c[row] for c in columns))
    head = [*islice(rows, 5)]
    return any(
        _is_word(c.name) and c.name != "row" and all(is_number(c[row]) for row in head)
        for c in columns
    )


def column_named(table: pd.DataFrame, name: str) -> str:
    """The table's spelling of a column's name, or an error that suggests the nearest."""
    return name_among(list(table.columns), name)


def name_among(names: list[str], name: str) -> str:
    if (name := cleaned([name])[0]) in names:
        return name
    folded = {str(column).casefold(): column for column in names}
    if nearest := difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0.5):
        raise ValueError(f"There is no column {name!r}. Did you mean {folded[nearest[0]]!r}?")
    listed = ", ".join(map(repr, names[:30])) + ", …" * (len(folded) > 30)
    raise ValueError(f"There is no column {name!r}. The columns are {listed}.")
