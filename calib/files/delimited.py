"""CSV and TSV.

Cells are held as Latin-1, one character per stored byte, and decoded only when their meaning is needed.
A cell that is only copied therefore keeps its bytes, even if the guess at the encoding is wrong.
"""

import codecs
import contextlib
import csv
import functools
import io
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

import charset_normalizer
import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from calib.errors import InputError, require
from calib.files.cells import holds_any
from calib.files.quotes import mended, swallowing_row
from calib.files.table import HEADER_WITHIN, Batch, Layout, Table, folded, header_rank
from calib.numerics import Array

_HEAD_BYTES = 2**18
_BLOCK_BYTES = _LONGEST_ROW = 2**22
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949"]


class Delimited(Table):
    """The header is the row near the top that best holds `names`. Rows are numbered as in a spreadsheet."""

    def __init__(self, path: Path, names: Sequence[str], encoding: str | None, delimiter: str | None) -> None:
        self.path, self.name = path, str(path)
        with pa.input_stream(path) as stream:
            head = stream.read(_HEAD_BYTES)
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_ROW))
        self._utf16 = False
        self.encoding = _known(encoding) if encoding else _guess_encoding(head, names, self.name)
        if self.encoding.startswith("utf-16"):  # not a superset of ASCII, so it is read through UTF-8
            self._utf16, self._stored_as, self.encoding = True, self.encoding, "utf-8"
            with self._open() as stream:
                head = stream.read(_HEAD_BYTES)
        stored = head.splitlines(keepends=True)[: 3 * HEADER_WITHIN]
        lines = [line.decode(self.encoding, "replace").removeprefix("\ufeff") for line in stored]
        require(any(line.strip() for line in lines), f"{self.name} is empty")
        ranks = [header_rank(re.split(r'"?[,;\t|]\s*?"?|"', line), names) for line in lines[:HEADER_WITHIN]]
        start = ranks.index(max(ranks))
        self.delimiter = delimiter or _sniff_delimiter(lines[start])
        require(len(self.delimiter.encode()) == 1, f"a delimiter is one character, not {self.delimiter!r}")
        reader = csv.reader(lines[start:], delimiter=self.delimiter, skipinitialspace=True)
        try:
            self.columns = next(reader) or [""]
        except csv.Error as error:
            raise InputError(f"cannot read the header of {self.name}: {error}") from None
        spaced = len(self.columns) == 1 and not delimiter and header_rank(self.columns[0].split(), names)[0] > 1
        require(not spaced, f'the cells of {self.name} seem to be separated by spaces; if so, use --delimiter " "')
        self._top = b"".join(stored[: start + reader.line_num])  # any title, and the header, as stored
        require(len(self._top) < _HEAD_BYTES, f"the header of {self.name} must end within its first 256 KB")
        self._first_row = start + 2
        self.decimal_comma = self.delimiter == ";"
        self.layout = Layout(self._top, self.delimiter, self.encoding, self._utf16)

    def _open(self) -> pa.NativeFile:
        stream = pa.input_stream(self.path)
        return pa.transcoding_input_stream(stream, self._stored_as, "utf-8") if self._utf16 else stream

    def decoded(self, cells: pa.Array) -> pa.Array:
        if pc.all(pc.string_is_ascii(cells)).as_py():
            return cells
        coded = cells.dictionary_encode()
        distinct = [
            cell.encode("latin-1").decode(self.encoding, "backslashreplace") for cell in coded.dictionary.to_pylist()
        ]
        return pa.array(distinct, pa.string()).take(coded.indices)

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        # Arrow's streaming reader would call Python from its own threads, which can abort the process at exit.
        row = self._first_row
        with io.TextIOWrapper(self._open(), "latin-1", newline="") as stream:
            stream.read(len(self._top))
            while block := self._whole_rows(stream, row):
                cells = self._parsed(block, row)
                self._require_no_swallowed_rows(block, cells, row)
                yield Batch(np.arange(row, row + len(cells[0])), [cells[i] for i in columns], _empty_rows(cells))
                row += len(cells[0])

    def _whole_rows(self, stream: TextIO, row: int) -> str:
        """The next block, which ends outside any quote. A stray quote would turn the rows after it into one cell."""
        block = rest = ""
        while more := stream.read(_BLOCK_BYTES // 64 if rest else _BLOCK_BYTES):
            end = stream.readline(_LONGEST_ROW)
            require(len(end) < _LONGEST_ROW, f"{self.name} has a row of over 4 MB")
            closed, rest = mended(rest + more + end, self.delimiter)
            block += closed
            if not 0 < len(rest) < _LONGEST_ROW:
                break
        if rest:
            before = csv.reader(io.StringIO(block + "x", newline=""), delimiter=self.delimiter)
            raise self._open_quote(row + sum(1 for _ in before) - 1)
        return block

    def _require_no_swallowed_rows(self, block: str, cells: list[pa.Array], row: int) -> None:
        spanning = '"' in block and any(holds_any(column, "\r\n") for column in cells)
        if spanning and (at := swallowing_row(block, self.delimiter, len(cells))) is not None:
            raise InputError(f"row {row + at:,} of {self.name} opens a quote that takes in the next rows; remove it")

    def _open_quote(self, row: int) -> InputError:
        return InputError(f"row {row:,} of {self.name} opens a quote that is not properly closed")

    def _parsed(self, block: str, first_row: int) -> list[pa.Array]:
        """All the columns. Arrow sets aside rows with too few or too many cells; they are put back in place."""
        aside: dict[int, str] = {}

        def set_aside(row: Any) -> str:
            aside[row.number - 1] = row.text
            return "skip"

        keys, copy = [str(i) for i in range(len(self.columns))], pa.BufferOutputStream()
        size = copy.write(block.encode())  # memory of Arrow's own, which its threads can free without Python
        table = pyarrow.csv.read_csv(
            pa.BufferReader(copy.getvalue()),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=size + 1, column_names=keys),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
        cells = [column.combine_chunks() for column in table.columns]
        if not aside:
            return cells
        rows = [self._evened(text, first_row + index) for index, text in aside.items()]
        extra = np.arange(len(rows))
        order = np.insert(np.arange(len(table)), np.array(list(aside)) - extra, len(table) + extra)
        return [
            pa.concat_arrays([column, pa.array(added, pa.string())]).take(order)
            for column, added in zip(cells, zip(*rows, strict=True), strict=True)
        ]

    def _evened(self, text: str, row: int) -> list[str]:
        """A short row filled with empty cells, or a long one without them."""
        width = len(self.columns)
        cells: list[str] = []
        for spaced in (False, True):  # a space before a quote, as in `1, "a, b"`
            with contextlib.suppress(csv.Error):
                cells = next(csv.reader([text], delimiter=self.delimiter, skipinitialspace=spaced, strict=True))
                if not "".join(cells[width:]).strip():
                    return (cells + [""] * width)[:width]
        if not cells:
            raise self._open_quote(row)
        unnamed = " (in R, write with row.names=FALSE)" * ((row, len(cells)) == (self._first_row, width + 1))
        raise InputError(
            f"row {row:,} of {self.name} has {len(cells)} cells, but the header has {width}; name every column"
            f"{unnamed}, put quotes around cells that hold {self.delimiter!r}, or name another --delimiter"
        )


def _empty_rows(cells: list[pa.Array]) -> Array:
    empty = np.ones(len(cells[0]), dtype=bool)
    for column in cells:
        trimmed = pc.ascii_trim_whitespace(column)
        empty &= pc.binary_length(trimmed).to_numpy() == 0
        if not empty.any():
            break
    return empty


def _known(encoding: str) -> str:
    try:
        name = codecs.lookup(encoding).name.removesuffix("-sig")
        plain = name.startswith("utf-16") or ",\n".encode(name) == b",\n"
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None
    require(plain, f"the encoding {encoding} is not supported; save the file as UTF-8")
    return name


def _guess_encoding(head: bytes, names: Sequence[str], source: str) -> str:
    """The likeliest encoding in which the column names appear."""
    if len(head) == _HEAD_BYTES:  # end at a line and an even byte, so that no character is cut in half
        head = head[: (head.rfind(b"\n") + 1) & ~1] or head
    matches = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=1.0)
    require(matches, f"{source} is not CSV, TSV, .xlsx or .parquet; if it is text, name its --encoding")
    best = max(matches, key=lambda match: sum(folded(name) in folded(str(match)) for name in names))
    return _known(best.encoding)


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
