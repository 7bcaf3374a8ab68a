"""How large a table may be."""

MAX_MEGABYTES = 100  # of a text file, or of a workbook once unzipped
MAX_COLUMNS = 2_000
MAX_CELLS = 10_000_000


def check_bytes(size: int, unit: str = "MB") -> None:
    if size > MAX_MEGABYTES * 1e6:
        raise _over(MAX_MEGABYTES, unit)


def check_shape(columns: int, cells: int) -> None:
    if columns > MAX_COLUMNS:
        raise _over(MAX_COLUMNS, "columns")
    if cells > MAX_CELLS:
        raise _over(MAX_CELLS, "cells")


def _over(most: int, unit: str) -> ValueError:
    return ValueError(f"The table is over the limit of {most:,} {unit}. Save a part of it.")
