"""Cut text into columns all at once, when each line below the header is one row of its width.

Any other text is declined, to be read row by row, and that is where its faults are named.
"""

import csv
import io
import warnings
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from mlcourse.tables import limits
from mlcourse.tables.columns import MISSING, NO_NUMBER, Column
from mlcourse.tables.header import Header
from mlcourse.tables.numbers import any_long, plain_readings

LARGE = 120_000  # characters, from which pandas' parser repays the time it takes to set up
LONGEST_LINE = csv.field_size_limit()  # a longer one may hold a cell that is refused
GAPS = {case(gap) for gap in MISSING | NO_NUMBER for case in (str.lower, str.upper, str.title)}
GAPS |= {"NaN"}


def even_columns(content: str, separator: str, header: Header) -> list[Column] | None:
    """The columns below the header, in text whose every line ends with a line feed."""
    width, start, end = len(header.cells), 0, -1
    for _ in range(header.line):
        start, end = end + 1, content.index("\n", end + 1)
    if not _cut(content[start:end], separator, width):
        return None  # a name goes on below its line
    if len(content) - end > LARGE:
        return _parsed(content, end, separator, header)
    if not (columns := _cut(content[end + 1 :].rstrip("\n"), separator, width)):
        return None
    lines = range(header.line + 1, header.line + 1 + len(columns[0]))
    limits.check_shape(width, width * (len(lines) + 1))
    return [Column(cells, lines, plain_readings(cells)) for cells in columns]


def _cut(text: str, separator: str, width: int) -> Sequence[Sequence[str]] | None:
    if '"' not in text:
        marked = text.replace("\n", f"{separator}\n{separator}")  # a line's end is now a cell
        cells, ends, step = marked.split(separator), (len(marked) - len(text)) // 2, width + 1
        even = len(cells) == ends * step + width and cells[width::step].count("\n") == ends
        return [cells[i::step] for i in range(width)] if even else None
    lines = text.split("\n")
    try:
        rows = [*csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)]
    except csv.Error:
        return None
    even = len(rows) == len(lines) and set(map(len, rows)) == {width}
    return [*zip(*rows, strict=True)] if even else None


def _parsed(content: str, start: int, separator: str, header: Header) -> list[Column] | None:
    """pandas parses the columns that begin with plain numbers, and gives the rest as text.

    A column that it may have misread is read again as text.
    """
    width, data, offset = len(header.cells), content.encode(), len(content[:start].encode())
    chars = np.frombuffer(data, np.uint8, offset=offset)  # from the line feed after the header
    rows = _even_rows(chars, separator, width, quotes=data.find(b'"', offset) >= 0)
    first_lines = filter(None, content[start : start + LONGEST_LINE].split("\n", 50)[:-1])
    samples = _cut("\n".join(first_lines), separator, width)
    if rows is None or not samples or samples[0][0].startswith("\ufeff"):  # which pandas drops
        return None
    gaps = {cell for cell in set().union(*samples) if cell.strip() in GAPS}
    shown = [[*(plain_readings([c for c in cells if c not in gaps]) or ())] for cells in samples]
    mark = max(".,", key=lambda mark: shown.count([mark]))
    kinds = {i: "f" for i, marks in enumerate(shown) if marks == [mark]}
    whole = [i for i, marks in enumerate(shown) if len(marks) == 2 and gaps.isdisjoint(samples[i])]
    if whole and not _leading_zeros(chars, separator):
        kinds |= dict.fromkeys(whole, "i")

    def read(**options: Any) -> dict[int, np.ndarray]:
        file = io.BytesIO(data)
        file.seek(offset + 1)
        options |= {"sep": separator, "names": range(width), "keep_default_na": False}
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return {i: cells.to_numpy() for i, cells in pd.read_csv(file, **options).items()}

    gaps |= GAPS if len(rows) > 20_000 else {""}  # each costs pandas a little for every column
    columns = read(
        dtype=dict.fromkeys({*range(width)} - {*kinds}, object) or None,
        na_values={i: gaps for i in kinds if kinds[i] == "f"},
        decimal=mark,
    )
    plain = {
        i: dict.fromkeys(shown[i], columns[i])
        for i, kind in kinds.items()
        if columns[i].dtype.kind == kind and not _is_doubtful(columns[i])
    }
    if failed := {*kinds} - {*plain}:
        columns |= read(dtype=object, usecols=failed)
    text = cache(partial(read, dtype=object, usecols={*plain}))
    lines = header.line + 1 + rows
    return [
        Column(partial(lambda i: text()[i], i) if i in plain else columns[i], lines, plain.get(i))
        for i in range(width)
    ]


def _is_doubtful(numbers: np.ndarray) -> bool:
    """pandas takes "inf" for a float, and a long code for an integer."""
    if numbers.dtype.kind == "f":
        return bool(np.count_nonzero(np.isinf(numbers)))
    return any_long(np.abs(numbers, dtype=float))


def _leading_zeros(chars: np.ndarray, separator: str) -> bool:
    """Whether a cell could be a code such as 007. Spaces and line ends come before '"' in ASCII."""
    found = chars[1:-1] == ord("0")
    found &= (chars[:-2] == ord(separator)) | (chars[:-2] <= ord('"'))
    found &= chars[2:] - ord("0") < 10
    return bool(found.any())


def _even_rows(chars: np.ndarray, separator: str, width: int, quotes: bool) -> np.ndarray | None:
    """Which lines are not empty, if each has ``width`` cells and quotes only round whole cells.

    pandas would pad a short row, and pass over a stray quote.
    """
    ends, parts = chars == ord("\n"), chars == ord(separator)
    if quotes:
        marks = chars == ord('"')
        quoted = np.logical_xor.accumulate(marks)
        bare = ~(quoted | marks | ends | parts)
        if (bare[:-1] & marks[1:] | marks[:-1] & bare[1:]).any() or (quoted & ends).any():
            return None
        parts &= ~quoted
    separators = int(np.count_nonzero(parts))
    if np.count_nonzero(ends) * width > limits.MAX_CELLS:
        limits.check_shape(width, width + separators + int(np.count_nonzero(ends[1:] & ~ends[:-1])))
        return None  # a great many lines are empty
    starts = np.flatnonzero(ends)
    lengths = np.diff(starts) - 1
    rows = np.flatnonzero(lengths)
    counts = np.add.reduceat(parts.view(np.uint8), starts[rows], dtype=np.min_scalar_type(width))
    even = (counts == width - 1).all() and separators == len(rows) * (width - 1)  # none overflowed
    return rows if even and lengths.max() < LONGEST_LINE else None
