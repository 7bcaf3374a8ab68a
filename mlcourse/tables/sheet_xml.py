"""What calamine does not tell of a workbook, looked up in its XML."""

import datetime
import posixpath
import re
from itertools import chain
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from mlcourse.tables import limits

Grid = list[list[Any]]
WORKBOOK, STRINGS = "xl/workbook.xml", "xl/sharedStrings.xml"
PLACE = re.compile(rb'<c\b[^>]* r="([A-Z]+)(\d+)"')  # a cell's column and row


class SheetXml:
    """A cell is written as <c r="B7"><f>formula</f><v>value</v></c>, and rows come in order."""

    def __init__(self, archive: ZipFile, title: str) -> None:
        self.archive, self.book = archive, archive.read(WORKBOOK)
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
        parts = {
            sheet.attrib["name"]: posixpath.join("/xl", targets[value]).lstrip("/")
            for sheet in ElementTree.fromstring(self.book).iterfind("*/{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id")
        }
        self.cells = _inside(archive.read(parts[title]), b"sheetData")

    def check_limits(self) -> None:
        """calamine lays out each cell from A1 to the furthest value, with a copy of each text."""
        xml = self.cells
        end = max(xml.rfind(b"</v>"), 0)
        last = self._place(max(xml.rfind(b"</is>", end), end))
        height = last[0] if last else xml.count(b"<row")
        letters = b"[A-Z]+" if height * 26 > limits.MAX_CELLS else b"[A-Z][A-Z]+"  # skip A to Z
        columns = set(re.findall(rb' r="(%b)\d+"[^>]*(?<!/)>(?!</c>)' % letters, xml))
        width = max(map(_column_number, columns), default=1)
        limits.check_shape(width, width * height)
        if STRINGS in self.archive.namelist():
            texts = _inside(self.archive.read(STRINGS), b"sst").split(b"</si>")
            if max(map(len, texts)) * max(width, 26) * height > limits.MAX_MEGABYTES * 1e6:
                sizes = {b"%d" % i: len(re.sub(rb"<[^>]*>", b"", t)) for i, t in enumerate(texts)}
                uses = re.findall(rb't="s"[^>]*>\s*<v>(\d+)', xml)
                limits.check_bytes(sum(sizes[use] for use in uses), "MB of text")

    def lacks_results(self) -> bool:
        """Whether there are formulas, and none has a value."""
        result = rb"(</f>|<f [^>]*/>)\s*<v[^>/]*>[^<]"
        return bool(re.search(rb"<f[ >]", self.cells)) and not re.search(result, self.cells)

    def restore(self, grid: Grid) -> None:
        """calamine rounds a long code to a float, and takes a date before day 0 for a time."""
        from_1904 = re.search(rb'date1904="(1|true)"', self.book)
        day_0 = datetime.datetime(1904, 1, 1) if from_1904 else datetime.datetime(1899, 12, 30)
        times = datetime.time in set(map(type, chain.from_iterable(grid)))
        for stored in re.finditer(rb"<v>(\d{16,}%b)</v>" % (rb"|-[\d.]+" * times), self.cells):
            if place := self._place(stored.start()):
                row, i = grid[place[0] - 1], place[1] - 1
                if isinstance(row[i], float) and stored[1].isdigit():
                    row[i] = int(stored[1])
                elif isinstance(row[i], datetime.time):
                    row[i] = day_0 + datetime.timedelta(seconds=round(float(stored[1]) * 86400, 3))

    def _place(self, position: int) -> tuple[int, int] | None:
        """The row and column of the cell at this point in the XML, if they are written."""
        start = self.cells.rfind(b"<c", 0, position)
        cell = PLACE.match(self.cells, start, position)
        return (int(cell[2]), _column_number(cell[1])) if cell else None


def _inside(xml: bytes, tag: bytes) -> bytes:
    """What an element holds. Some programs write <x:c> for <c>, and that prefix is dropped."""
    if not (start := re.search(rb"<([\w.-]+:|)" + tag, xml)):
        return b""
    xml, prefix = xml[start.start() : xml.rfind(tag)], start[1]
    return xml.replace(b"<" + prefix, b"<").replace(b"</" + prefix, b"</") if prefix else xml


def _column_number(letters: bytes) -> int:
    """1 for A, 27 for AA."""
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))
