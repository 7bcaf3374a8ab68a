"""From a column of text to numbers."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from mlcourse.tables.columns import NO_NUMBER, Column, Readings

CODE_DIGITS = 15  # a longer whole number would lose digits as a float
UNIT = re.compile(r"([-+]?)([$€£¥]?) ?([-+]?\d(?:[\d.,' ]*\d)?) ?([$€£¥%]|(?:°|[^\W\d_])[\w/]*|)")
NUMBER = {  # by decimal mark; the other mark, a space or an apostrophe may part the thousands
    mark: re.compile(
        rf"[-+]?((\d+|[1-9]\d{{0,2}}([{other}' ]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
        r"([eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
SIGNS = b".,+-eE "  # too few for inf, nan or 1_000, which float() would accept
DIGIT, LEADING_ZERO = re.compile(r"\d"), re.compile(r" 0\d")


def is_number(value: str) -> bool:
    return bool(NUMBER["."].fullmatch(value) or NUMBER[","].fullmatch(value))


def has_digits(values: list[str]) -> bool:
    return bool(DIGIT.search(unicodedata.normalize("NFKC", " ".join(values))))


def usual_form(value: str) -> str:
    """Full-width digits, odd spaces and every way of writing a minus, in their usual form."""
    if not value.isascii():
        value = unicodedata.normalize("NFKC", value).replace("−", "-").replace("’", "'")
    if value[-1] == ")" and value[0] == "(":
        return "-" + value[1:-1]
    return "-" + value[:-1] if value[-1] == "-" else value


def plain_readings(cells: Sequence[str]) -> Readings | None:
    """The numbers of cells that are all empty or such as -12.5. None if they need a closer look."""
    if cells and cells[0][:1].isalpha():
        return None
    joined = " ".join(cells)
    signs = joined.encode().translate(None, b"0123456789")
    if signs.translate(None, SIGNS):
        return None
    mark, other = ",." if b"," in signs else ".,"
    written = [cell.replace(",", ".") for cell in cells] if mark == "," else cells
    try:
        if not all(cells):
            numbers = np.fromiter([cell or np.nan for cell in written], float, len(cells))
        elif signs == b" " * (len(cells) - 1):  # digits alone, which are the quickest to read
            numbers = np.fromstring(joined, np.int64, sep=" ")
        else:
            numbers = np.fromiter(written, float, len(cells))
    except ValueError:
        return None
    if mark not in joined:
        codes = LEADING_ZERO.search(" " + joined) or any_long(numbers)
        return None if codes else dict.fromkeys(NUMBER, numbers)
    thousands = all(NUMBER[other].fullmatch(cell.strip()) for cell in cells if mark in cell)
    return None if thousands or other in joined else {mark: numbers}


def any_long(numbers: np.ndarray) -> bool:
    return bool(np.count_nonzero(numbers >= 10**CODE_DIGITS))


def readings(column: Column, values: list[str]) -> Readings:
    """The column's numbers under each decimal mark that fits all these values of it."""
    if values and not has_digits(values):
        return {}
    values = [value for value in values if value.lower() not in NO_NUMBER]
    if plain := plain_readings(values):
        return dict.fromkeys(plain, column.spread(values, next(iter(plain.values()))))
    written, scale = _bare(values)
    found = {}
    for mark, form in NUMBER.items():
        if written and all(map(form.fullmatch, written)):
            bare = "\n".join(written).translate(dict.fromkeys(b".,' ") | {ord(mark): "."})
            found[mark] = column.spread(values, np.array(bare.split(), float) / scale)
    return found


def _bare(values: list[str]) -> tuple[list[str], int]:
    """The values without their one unit, and what to divide them by. Codes give no values."""
    values = [*map(usual_form, values)]
    if all(map(str.isdecimal, values)) and any(
        len(value) > CODE_DIGITS or (len(value) > 1 and value[0] == "0") for value in values
    ):
        return [], 1  # such as 007, which would lose digits as a number
    if not UNIT.fullmatch(values[0]) or all(map(is_number, values)):
        return values, 1
    parts = [match.groups() for value in values if (match := UNIT.fullmatch(value))]
    units = {before + after for _, before, _, after in parts}
    labels = len(set(values)) <= 10 and re.search(r"\d[^\W\d]", values[0])  # 2D and 3D
    if len(parts) < len(values) or len(units) > 1 or labels:
        return values, 1
    return [sign + number for sign, _, number, _ in parts], 100 if units == {"%"} else 1


def one_reading(column: Column, found: Readings, decimal: str | None, separator: str) -> np.ndarray:
    """1,234 needs ``decimal``. So does 1.234, unless commas already part the cells."""
    first, *others = found.values()
    if not others or first is others[0] or np.array_equal(first, others[0], equal_nan=True):
        return first
    row = ((first != others[0]) & ~np.isnan(first)).argmax()
    if decimal is None and (separator != "," or "," in column[row]):
        raise ValueError(
            f"{column.where(column[row])}, which could be {first[row]:g} or {others[0][row]:g}. "
            "Name the decimal mark with decimal='.' or decimal=',' (--decimal)."
        )
    return found[decimal or "."]
