"""From a CSV or TSV file to columns of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path

import webencodings

from mlcourse.tables.columns import Column
from mlcourse.tables.even import LONGEST_LINE, even_columns
from mlcourse.tables.header import Header, find_header
from mlcourse.tables.limits import check_shape
from mlcourse.tables.numbers import plain_readings

LINE = re.compile(".*\n|.+")
SEPARATORS = "\t;,|"  # a tie goes to the mark less likely to be inside a cell


def read_text(path: str | Path, encoding: str = "utf-8") -> str:
    """The text of a file. A byte-order mark overrides ``encoding``."""
    examples = "such as cp1252 (Western), gb18030 (simplified Chinese) or big5 (traditional)"
    try:
        return webencodings.decode(Path(path).read_bytes(), encoding, errors="strict")[0]
    except LookupError:
        raise ValueError(f"{encoding!r} is not a known encoding. Name one {examples}.") from None
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{Path(path).name} is not {error.encoding} text. Save it as UTF-8, or name its "
            f"encoding with encoding= (--encoding on the command line), {examples}."
        ) from None


def text_columns(path: Path, encoding: str) -> tuple[Header, list[Column], str]:
    """The header, the columns below it, and the separator."""
    content = read_text(path, encoding)
    if "\0" in content:
        raise ValueError(
            "The file holds NUL characters, so it is not plain text. If it is UTF-16 with no "
            "byte-order mark, pass encoding='utf-16le' (--encoding utf-16le)."
        )
    if "\r" in content:
        content = content.replace("\r\n", "\n").replace("\r", "\n")
    separator = _separator(content[:LONGEST_LINE])
    return *(_all_at_once(content, separator) or _row_by_row(content, separator)), separator


def _separator(start: str) -> str:
    """The separator that cuts the largest share of the first lines into one same number of cells.

    ``csv.Sniffer`` is misled by titles and by decimal commas.
    """

    def evenness(separator: str) -> float:
        if '"' in start:
            rows = csv.reader(_lines(start), delimiter=separator, skipinitialspace=True)
            widths = Counter(len(row) for row in islice(rows, 200) if row)
        else:
            widths = Counter(line.count(separator) + 1 for line in lines if line)
        return max((widths[n] for n in widths if n > 1), default=0) / max(widths.total(), 1)

    found = [separator for separator in SEPARATORS if separator in start]
    if len(found) == 1:
        return found[0]
    lines = start.split("\n", 200)[:200]
    return max(found, key=evenness, default=SEPARATORS[0])


def _lines(content: str) -> Iterator[str]:
    return map(re.Match.group, LINE.finditer(content))


def _rows(content: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(_lines(content), delimiter=separator, skipinitialspace=True, strict=True)
    line, cells = 1, 0
    try:
        for row in reader:
            check_shape(len(row), cells := cells + len(row))
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"Line {line} cannot be read ({error}). Check its quotation marks."
        ) from None


def _all_at_once(content: str, separator: str) -> tuple[Header, list[Column]] | None:
    """The quick way, for a file in which every line below the header is one whole row."""
    content += "" if content.endswith("\n") else "\n"
    widest = content[-LONGEST_LINE:].rstrip("\n").rpartition("\n")[2].count(separator) + 1
    try:
        header = find_header(_rows(content, separator), widest)
    except ValueError:
        return None  # the rest of the file may show otherwise, or hold a worse fault
    if len(header.cells) > widest:
        return None
    columns = even_columns(content, separator, header)
    return (header, columns) if columns else None


def _row_by_row(content: str, separator: str) -> tuple[Header, list[Column]]:
    rows = {line: row for line, row in _rows(content, separator) if "".join(row).strip()}
    header = find_header(rows.items(), max(map(len, rows.values()), default=0))
    top, width = header.line, len(header.cells)
    named = max(i for i, name in enumerate(header.cells, start=1) if name)
    rows = {line: row for line, row in rows.items() if line > top}
    for line, row in rows.items():
        if len(row) != width and (len(row) < named or "".join(row[width:]).strip()):
            raise ValueError(
                f"Line {line} has {len(row)} cell(s), but line {top} names {named} columns. Remove "
                "notes around the table, and put quotes round any cell that holds the separator."
            )
    lines, columns = [*rows], islice(zip_longest(*rows.values(), fillvalue=""), width)
    return header, [Column(cells, lines, plain_readings(cells)) for cells in columns]
