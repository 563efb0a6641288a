"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable

MEDIA_TYPE = "text/csv; charset=utf-8"

# Where a spreadsheet may see a formula begin: at a cell's start, and after what it takes for the
# end of a cell in the locales whose separator is not the comma.
_FORMULA = re.compile(
    r"""^(?=[\t\r\n])|(?:^|(?<=[;\t\r\n]))(?=[ "]*[=+\-@\uff1d\uff0b\uff0d\uff20])"""
)


def csv_lines(rows: Iterable[Iterable[object]]) -> bytes:
    """The rows in UTF-8. What would be read as a formula gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [_FORMULA.sub("'", cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode()
