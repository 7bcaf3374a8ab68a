"""Read a table as people save it. What could be read in two ways is refused, never guessed.

``text`` or ``workbooks`` cuts a file into columns of cells, and ``header`` names them. Each column
is then read as ``numbers``, or else as dates or ``words``, and ``reading`` makes them a DataFrame.
"""

from mlcourse.tables.header import column_named
from mlcourse.tables.limits import MAX_CELLS, MAX_COLUMNS, MAX_MEGABYTES
from mlcourse.tables.reading import read_table
from mlcourse.tables.text import read_text

__all__ = ["MAX_CELLS", "MAX_COLUMNS", "MAX_MEGABYTES", "column_named", "read_table", "read_text"]
