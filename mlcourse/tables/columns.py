"""A column of cells, kept so that a rule looks at each distinct value only once."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import count
from operator import itemgetter

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

MISSING = {"", "?", "na", "n/a", "nan", "null", "<na>", "#n/a", "#div/0!", "#value!", "#ref!"}
MISSING |= {"#num!", "#name?", "#null!"}
NO_NUMBER = {"-", "--", "–", "—", ".", "none", "nat"}  # missing among numbers, words among words
CODE = re.compile("[A-Z]{2,4}")
STR = pd.StringDtype(na_value=np.nan)  # what pandas calls "str"
# Makes pd.array(words, "str") in half the time. Every extension array has this constructor.
str_array = partial(STR.construct_array_type()._from_sequence, dtype=STR)

Array = np.ndarray | ExtensionArray
Cells = Sequence[str] | np.ndarray
Lines = Sequence[int] | np.ndarray  # the line of the file that each row is on
Readings = dict[str, np.ndarray]  # a column's numbers, under each decimal mark that fits them all


class Column:
    """The cells below one name.

    ``plain`` holds their numbers, if there is nothing else but gaps. Their text is then seldom
    wanted, so ``cells`` may be a function that fetches it.
    """

    def __init__(
        self, cells: Cells | Callable[[], Cells], lines: Lines, plain: Readings | None
    ) -> None:
        self.name, self.lines, self.plain = "", lines, plain
        self._cells = cells
        self._values: list[str] = []

    @property
    def values(self) -> list[str]:
        """The cells without their repeats or padding, in the order that they first come."""
        if not self._values:
            cells = self._cells() if callable(self._cells) else self._cells
            self._codes, distinct = _factorize(cells)
            self._values = cleaned(distinct)
        return self._values

    def __getitem__(self, row: int) -> str:
        return self.values[self._codes[row]]

    def is_blank(self) -> bool:
        if self.plain and any(x == x for x in next(iter(self.plain.values()))):
            return False
        return not any(self.values)

    def present(self, missing: Collection[str]) -> list[str]:
        """The distinct values that do not stand for "no value"."""
        values = [value for value in dict.fromkeys(self.values) if value not in missing]
        present = [value for value in values if value.lower() not in MISSING]
        if "NA" in values and present and all(map(CODE.fullmatch, present)):
            present = [*filter({"NA", *present}.__contains__, values)]  # such as North America
        return present

    def spread(self, values: list[str], meanings: np.ndarray) -> np.ndarray:
        """For each row, the number or date that its value means. Other values are left missing."""
        if values != self.values:
            places = dict(zip(values, count(), strict=False))
            gap = np.array([None], meanings.dtype if meanings.dtype.kind == "M" else float)
            meanings = np.concatenate([meanings, gap])[[places.get(v, -1) for v in self.values]]
        return meanings.take(self._codes)

    def words(self, meanings: dict[str, str]) -> ExtensionArray:
        """Likewise, the word that its value means."""
        return str_array([meanings.get(value, np.nan) for value in self.values]).take(self._codes)

    def counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for value, times in zip(self.values, np.bincount(self._codes).tolist(), strict=True):
            counts[value] += times
        return counts

    def where(self, value: str) -> str:
        """The start of a message about the first cell that holds this value."""
        line = self.lines[(self._codes == self.values.index(value)).argmax()]
        return f"On line {line}, column {self.name!r} holds {value[:40]!r}"


def cleaned(cells: Sequence[str]) -> list[str]:
    """Without padding, and with each accent joined to its letter."""
    if "".join(cells).isascii():
        return [*map(str.strip, cells)]
    return [unicodedata.normalize("NFC", cell).strip() for cell in cells]


def _factorize(cells: Cells) -> tuple[np.ndarray, list[str]]:
    """A code for each cell, and the cell that each code stands for."""
    if isinstance(cells, np.ndarray):
        codes, distinct = pd.factorize(cells)
        return codes, distinct.tolist()
    seen: dict[str, int] = defaultdict(count().__next__)  # quicker than pandas on a short column
    found = itemgetter(*cells)(seen) if len(cells) > 1 else [seen[cell] for cell in cells]
    return np.frombuffer(bytes(found), "u1") if len(seen) < 256 else np.array(found), [*seen]
