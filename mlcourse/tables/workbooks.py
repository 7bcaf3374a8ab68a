"""From an xlsx workbook to columns of cells."""

import datetime
import zipfile
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from mlcourse.tables import limits
from mlcourse.tables.columns import Column
from mlcourse.tables.header import Header, find_header
from mlcourse.tables.numbers import NUMBER, any_long, plain_readings
from mlcourse.tables.sheet_xml import Grid, SheetXml


def sheet_columns(path: Path, name: str | None) -> tuple[Header, list[Column]]:
    """The header of the chosen sheet, and the columns below it."""
    try:
        with zipfile.ZipFile(path) as archive:
            limits.check_bytes(sum(p.file_size for p in archive.infolist()), "MB once unzipped")
            with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                grid = _chosen_grid(archive, book, name, path)
    except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError, OverflowError, CalamineError):
        raise ValueError(
            f"{path.name} is not an xlsx workbook, or is damaged or locked with a password."
        ) from None
    rows = ((line, [*map(_as_text, row)]) for line, row in enumerate(grid, start=1))
    header = find_header(rows, len(grid[0]) if grid else 0)
    lines = range(header.line + 1, len(grid) + 1)
    return header, [_column(cells, lines) for cells in zip(*grid[header.line :], strict=True)]


def _chosen_grid(
    archive: zipfile.ZipFile, book: CalamineWorkbook, name: str | None, path: Path
) -> Grid:
    """The sheet of that name, or else the only visible one that holds a table."""
    sheets = {s.name: s.visible for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet}

    @cache
    def opened(title: str) -> tuple[SheetXml, Grid]:
        xml = SheetXml(archive, title)
        xml.check_limits()
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        return xml, sheet.to_python(skip_empty_area=False, preserve_errors=True)

    def holds_table(title: str) -> bool:
        try:
            rows = opened(title)[1][:200]
        except ValueError:
            return True  # one past the limits
        return sum(len(row) - row.count("") > 1 for row in rows) > 1

    chosen = [title for title in sheets if name in (None, title)]
    if len(chosen) > 1:
        visible = [title for title in sheets if sheets[title] == SheetVisibleEnum.Visible]
        chosen = [*filter(holds_table, visible)] or chosen[:1]
    if len(chosen) != 1:
        titles = ", ".join(map(repr, filter(holds_table, sheets)))
        raise ValueError(f"Choose one of the workbook's sheets with sheet= (--sheet): {titles}.")
    xml, grid = opened(chosen[0])
    if xml.lacks_results():
        raise ValueError(
            f"The formulas in {path.name} have no saved results. Open it in a spreadsheet "
            "program and save it again."
        )
    xml.restore(grid)
    return grid


def _column(cells: Sequence[Any], lines: range) -> Column:
    kinds = [*map(type, cells)]
    if kinds.count(str) == len(cells):
        return Column(cells, lines, plain_readings(cells))
    plain, floats = None, kinds.count(float)
    if floats == len(cells) or floats + cells.count("") == len(cells):
        numbers = np.array([np.nan if cell == "" else cell for cell in cells])
        marks = "." if (np.floor(numbers) < numbers).any() else ".,"
        plain = None if any_long(abs(numbers)) else dict.fromkeys(marks, numbers)
    return Column(lambda: [*map(_as_text, cells)], lines, plain)


def _as_text(value: Any) -> str:
    """A workbook's cell as a CSV file would hold it."""
    if isinstance(value, float):
        digits, e, power = str(value or 0.0).removesuffix(".0").partition("e")
        if "." in digits and NUMBER[","].fullmatch(digits):
            digits += "0"  # 1.234 could be taken for thousands; 1.2340 cannot
        return digits + e + power
    if type(value) is datetime.date:
        return f"{value} 00:00:00"  # like the cells of its column that have a time
    return value.value if isinstance(value, CellError) else str(value)
