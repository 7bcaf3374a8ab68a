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
from mlcourse.tables.numbers import plain_readings

LARGE = 80_000  # characters, from which pandas' parser repays the time it takes to set up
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
    lines = _lines(header, len(columns[0]))
    limits.check_shape(width, width * (len(lines) + 1))
    return [Column(cells, lines, plain_readings(cells)) for cells in columns]


def _lines(header: Header, rows: int) -> range:
    return range(header.line + 1, header.line + 1 + rows)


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
    """pandas reads as floats the columns whose first cells show a decimal mark, the rest as text.

    What else it would infer is not to be trusted: it reads 007 as 7, and 1.234 without asking.
    """
    width, data, offset = len(header.cells), content.encode(), len(content[:start].encode())
    if not _is_even(data, offset, separator, width):
        return None
    first_lines = filter(None, content[start : start + LARGE].split("\n", 50)[:-1])
    samples = _cut("\n".join(first_lines), separator, width) or []
    shown = [[*(plain_readings([c for c in cells if c not in GAPS]) or ())] for cells in samples]
    mark = max(".,", key=lambda mark: shown.count([mark]))
    tried = {i for i, marks in enumerate(shown) if marks == [mark]}

    def read(**options: Any) -> dict[int, np.ndarray]:
        file = io.BytesIO(data)
        file.seek(offset)
        options |= {"sep": separator, "names": range(width), "skipinitialspace": True}
        options |= {"skiprows": 1, "skip_blank_lines": False, "keep_default_na": False}
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return {i: cells.to_numpy() for i, cells in pd.read_csv(file, **options).items()}

    as_text = dict.fromkeys({*range(width)} - tried, object)
    columns = read(dtype=as_text, na_values=dict.fromkeys(tried, GAPS), decimal=mark)
    floats = {i for i in tried if columns[i].dtype == float and not np.isinf(columns[i]).any()}
    if tried - floats:
        columns |= read(dtype=object, usecols=tried - floats)
    text = cache(partial(read, dtype=object, usecols=floats))
    lines = _lines(header, len(columns[0]))
    return [
        Column(partial(lambda i: text()[i], i), lines, {mark: columns[i]})
        if i in floats
        else Column(columns[i], lines, None)
        for i in range(width)
    ]


def _is_even(data: bytes, offset: int, separator: str, width: int) -> bool:
    """Whether each line is empty or has ``width`` cells, with quotes only round whole cells.

    pandas would pad a short row, and pass over a stray quote.
    """
    chars = np.frombuffer(data, np.uint8, offset=offset)
    ends, parts = chars == ord("\n"), chars == ord(separator)
    if data.find(b'"', offset) >= 0:
        quotes = chars == ord('"')
        quoted = np.logical_xor.accumulate(quotes)
        bare = ~(quoted | quotes | ends | parts)
        beside = (bare[:-1] & quotes[1:]).any() or (quotes[:-1] & bare[1:]).any()
        if beside or (quoted & ends).any():
            return False
        parts &= ~quoted
    if np.count_nonzero(ends) * width > limits.MAX_CELLS:
        rows = np.count_nonzero(ends[1:] & ~ends[:-1])
        limits.check_shape(width, int(width + rows + np.count_nonzero(parts)))
        return False  # many lines are empty, and pandas would fill them in
    starts = np.flatnonzero(ends)
    lengths = np.diff(starts) - 1
    if lengths.max() >= csv.field_size_limit():
        return False
    counts = np.add.reduceat(parts.view(np.uint8), starts[:-1], dtype=np.uint32)
    return bool(((counts == width - 1) | (lengths == 0)).all())
