"""The encoding and the delimiter of a text file, from its first bytes and the column names that are expected."""

import codecs
import csv
import functools
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import charset_normalizer
import duckdb

from calib.errors import InputError, require
from calib.files.table import folded, header_rank

HEAD_BYTES = 2**18
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949"]


def known_encoding(encoding: str) -> str:
    try:
        name = codecs.lookup(encoding).name.removesuffix("-sig")
        plain = name.startswith("utf-16") or ",\n".encode(name) == b",\n"
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None
    require(plain, f"the encoding {encoding} is not supported; save the file as UTF-8")
    return name


def guess_encoding(head: bytes, names: Sequence[str], source: str) -> str:
    """The likeliest encoding in which the column names appear. Other text is hardly ever valid UTF-8."""
    if len(head) == HEAD_BYTES:  # end at a line and an even byte, so that no character is cut in half
        head = head[: (head.rfind(b"\n") + 1) & ~1] or head
    matches = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=1.0)
    require(matches, f"{source} is not CSV, TSV, .xlsx or .parquet; if it is text, name its --encoding")

    def names_in(match: charset_normalizer.CharsetMatch) -> int:
        return sum(folded(name) in folded(str(match)) for name in names)

    best = max(matches, key=lambda match: (names_in(match), "utf_8" in match.could_be_from_charset))
    if best.encoding == "cp1250":  # most Western text reads as cleanly in it, and is far commoner
        rivals = (match for match in matches if "cp1252" in match.could_be_from_charset and match.chaos <= best.chaos)
        best = max([*rivals, best], key=names_in)
    return known_encoding(best.encoding)


def guess_delimiter(header: str, names: Sequence[str]) -> str:
    """The sniffer's choice, unless another mark shows more of the names, as when a name holds commas."""
    marks = (_sniff_delimiter(header), *",;\t|")
    return max(marks, key=lambda mark: header_rank(next(csv.reader([header], delimiter=mark)), names)[0])


@functools.lru_cache(maxsize=32)  # opening a database takes longer than reading a small file
def _sniff_delimiter(header: str) -> str:
    """From the header alone: decimal commas, prose and stray quotes in the rows mislead the sniffer."""
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False, "threads": 1}
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={**offline}) as database:
        sample = Path(folder, "sample.csv")
        sample.write_bytes(re.sub(r'"[^"]*"?', "name", header.rstrip("\r\n")).encode() + b"\n")
        query = """SELECT Delimiter FROM sniff_csv(?, quote='"', header=true, skip=0)"""
        try:
            return str(database.execute(query, [str(sample)]).fetchall()[0][0])
        except duckdb.Error:
            raise InputError("cannot tell what separates the cells; name it with --delimiter") from None
