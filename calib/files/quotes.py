"""Quotation marks in delimited text that do not mean what a CSV parser takes them to mean."""

import csv
import functools
import io
import re
from collections.abc import Iterator

from calib.files.table import NUMERIC

_PLAIN = r"""(?:
    [^"]++
  | (?<=[^SEPARATOR]) "                                    # within a cell, as in 5" pipe
  | " (?:[^"]++|"")*+ " (?= [ ]* (?:[SEPARATOR]|\Z))       # around a whole cell, on any number of lines
)*+"""
_PHRASE = r""" " (?:[^"\r\n]++|"")*+ " [^SEPARATOR]*+ """  # around a cell's first words, as in "Hi" he said


@functools.cache
def _pattern(template: str, delimiter: str) -> re.Pattern[str]:
    return re.compile(template.replace("SEPARATOR", re.escape(delimiter) + r"\r\n"), re.VERBOSE)


def mended(text: str, delimiter: str) -> tuple[str, str]:
    '''The text before the first quote that is never closed, and the rest.

    A parser drops the marks around a cell's first words, so such a cell is quoted as a whole.

    >>> print(*mended('"Hi" he said,"open', ","))
    """Hi"" he said", "open
    '''
    parts, at = [], 0
    while '"' in text and (plain := _pattern(_PLAIN, delimiter).match(text, at)):
        parts.append(plain[0])
        if not (phrase := _pattern(_PHRASE, delimiter).match(text, plain.end())):
            return "".join(parts), text[plain.end() :]
        parts.append('"' + phrase[0].replace('"', '""') + '"')
        at = phrase.end()
    return text, ""


def lines_by_row(text: str, block: str, delimiter: str) -> Iterator[list[str]]:
    """The lines of `text` that make each row, going by `block`, which is that text once mended."""
    lines = io.StringIO(text, newline="").readlines()
    reader, first = csv.reader(io.StringIO(block, newline=""), delimiter=delimiter), 0
    for _ in reader:
        yield lines[first : reader.line_num]
        first = reader.line_num


def swallowing_row(block: str, delimiter: str, width: int) -> int | None:
    """The first row, from 0, in which two stray quotes enclose other rows.

    Most of its lines have as many cells as the header, with a number in the same column.

    >>> swallowing_row('0,a\\n1,"Big\\n2,b\\n3,TV 32"\\n', ",", 2), swallowing_row('1,"Dear you,\\nyes, no"\\n', ",", 2)
    (1, None)
    """
    for row, own in enumerate(lines_by_row(block, block, delimiter)):
        if len(own) > 1:
            full = [cells for line in own if len(cells := line.split(delimiter)) == width]
            numeric = (sum(bool(NUMERIC.fullmatch(cell)) for cell in column) for column in zip(*full, strict=True))
            if max(numeric, default=0) >= max(2, 0.6 * len(own)):
                return row
    return None
