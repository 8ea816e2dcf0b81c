"""CSV and TSV.

Cells are held as Latin-1, one character per stored byte, and decoded only when their meaning is needed.
A cell that is only copied therefore keeps its bytes, even if the guess at the encoding is wrong.
"""

import contextlib
import csv
import functools
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from calib.errors import InputError, require
from calib.files.cells import holds_any
from calib.files.dialect import HEAD_BYTES, guess_delimiter, guess_encoding, known_encoding
from calib.files.quotes import lines_by_row, mended, swallowing_row
from calib.files.table import HEADER_WITHIN, Batch, Layout, Table, header_rank
from calib.numerics import Array

_BLOCK_BYTES = _LONGEST_ROW = 2**22


class _Block(NamedTuple):
    """Whole rows."""

    stored: str
    mended: str


class Delimited(Table):
    """The header is the row near the top that best holds `names`. Rows are numbered as in a spreadsheet."""

    def __init__(self, path: Path, names: Sequence[str], encoding: str | None, delimiter: str | None) -> None:
        self.path, self.name = path, str(path)
        with pa.input_stream(path) as stream:
            head = stream.read(HEAD_BYTES)
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_ROW))
        self._utf16 = False
        self.encoding = known_encoding(encoding) if encoding else guess_encoding(head, names, self.name)
        if self.encoding.startswith("utf-16"):  # not a superset of ASCII, so it is read through UTF-8
            self._utf16, self._stored_as, self.encoding = True, self.encoding, "utf-8"
            with self._open() as stream:
                head = stream.read(HEAD_BYTES)
        self._sure = bool(encoding) or self.encoding == "utf-8"  # one code page looks much like another
        stored = head.splitlines(keepends=True)[: 3 * HEADER_WITHIN]
        lines = [line.decode(self.encoding, "replace").removeprefix("\ufeff") for line in stored]
        require(any(line.strip() for line in lines), f"{self.name} is empty")
        ranks = [header_rank(re.split(r'"?[,;\t|]\s*?"?|"', line), names) for line in lines[:HEADER_WITHIN]]
        start = ranks.index(max(ranks))
        self.delimiter = delimiter or guess_delimiter(lines[start], names)
        require(len(self.delimiter.encode()) == 1, f"a delimiter is one character, not {self.delimiter!r}")
        reader = csv.reader(lines[start:], delimiter=self.delimiter, skipinitialspace=True)
        try:
            self.columns = next(reader) or [""]
        except csv.Error as error:
            raise InputError(f"cannot read the header of {self.name}: {error}") from None
        spaced = len(self.columns) == 1 and not delimiter and header_rank(self.columns[0].split(), names)[0] > 1
        require(not spaced, f'the cells of {self.name} seem to be separated by spaces; if so, use --delimiter " "')
        self._top = b"".join(stored[: start + reader.line_num])  # any title, and the header, as stored
        require(len(self._top) < HEAD_BYTES, f"the header of {self.name} must end within its first 256 KB")
        self._first_row = start + 2
        self.decimal_comma = self.delimiter == ";"
        self.layout = Layout(self._top, self.delimiter, self.encoding, self._utf16)

    def _open(self) -> pa.NativeFile:
        stream = pa.input_stream(self.path)
        return pa.transcoding_input_stream(stream, self._stored_as, "utf-8") if self._utf16 else stream

    def decoded(self, cells: pa.Array, exact: bool = False) -> pa.Array:
        if pc.all(pc.string_is_ascii(cells)).as_py():
            return cells
        coded = cells.dictionary_encode()
        remedy = f"name the --encoding of {self.name}"
        require(self._sure or not exact, f"to convert its letters, {remedy}; it may be {self.encoding}")
        errors = "strict" if exact else "backslashreplace"
        try:
            distinct = [cell.encode("latin-1").decode(self.encoding, errors) for cell in coded.dictionary.to_pylist()]
        except UnicodeDecodeError as error:
            raise InputError(f"the cell {error.object[:40]!r} is not {self.encoding}; {remedy}") from None
        return pa.array(distinct, pa.string()).take(coded.indices)

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        # Arrow's streaming reader would call Python from its own threads, which can abort the process at exit.
        row = self._first_row
        with io.TextIOWrapper(self._open(), "latin-1", newline="") as stream:
            stream.read(len(self._top))
            while (block := self._whole_rows(stream, row)).stored:
                cells, surplus = self._parsed(block.mended, row)
                self._require_no_swallowed_rows(block.mended, cells, row)
                count = len(cells[0])
                lines = functools.partial(self._lines, block, count, surplus)
                yield Batch(np.arange(row, row + count), [cells[i] for i in columns], _empty_rows(cells), lines)
                row += count

    def _lines(self, block: _Block, count: int, surplus: dict[int, int]) -> pa.Array:
        """Each row as it is stored, without its line end, and with as many cells as the header unless it is blank."""
        lines, mark = block.stored.encode().splitlines(), self.delimiter.encode()
        if len(lines) > count:  # a cell holds a line break
            lines = ["".join(own).rstrip("\r\n").encode() for own in lines_by_row(*block, self.delimiter)]
        for index, extra in surplus.items():
            if lines[index].strip(b" "):
                lines[index] = lines[index].rsplit(mark, extra)[0] if extra > 0 else lines[index] + mark * -extra
        return pa.array(lines, pa.binary()).view(pa.string())

    def _whole_rows(self, stream: TextIO, row: int) -> _Block:
        """The next block, which ends outside any quote. A stray quote would turn the rows after it into one cell."""
        stored = block = rest = ""
        while more := stream.read(_BLOCK_BYTES // 64 if rest else _BLOCK_BYTES):
            end = stream.readline(_LONGEST_ROW)
            require(len(end) < _LONGEST_ROW, f"{self.name} has a row of over 4 MB")
            closed, rest = mended(rest + more + end, self.delimiter)
            stored, block = stored + more + end, block + closed
            if not 0 < len(rest) < _LONGEST_ROW:
                break
        if rest:
            before = csv.reader(io.StringIO(block + "x", newline=""), delimiter=self.delimiter)
            raise self._open_quote(row + sum(1 for _ in before) - 1)
        return _Block(stored, block)

    def _require_no_swallowed_rows(self, block: str, cells: list[pa.Array], row: int) -> None:
        spanning = '"' in block and any(holds_any(column, "\r\n") for column in cells)
        if spanning and (at := swallowing_row(block, self.delimiter, len(cells))) is not None:
            raise InputError(f"row {row + at:,} of {self.name} opens a quote that takes in the next rows; remove it")

    def _open_quote(self, row: int) -> InputError:
        return InputError(f"row {row:,} of {self.name} opens a quote that is not properly closed")

    def _parsed(self, block: str, first_row: int) -> tuple[list[pa.Array], dict[int, int]]:
        """All the columns, and by how many cells each uneven row is too long.

        Arrow sets such rows aside; they are filled or cut, and put back in place.
        """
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
            return cells, {}
        uneven = {index: self._uneven(text, first_row + index) for index, text in aside.items()}
        rows = [(row + [""] * len(keys))[: len(keys)] for row in uneven.values()]
        extra = np.arange(len(rows))
        order = np.insert(np.arange(len(table)), np.array(list(aside)) - extra, len(table) + extra)
        cells = [
            pa.concat_arrays([column, pa.array(added, pa.string())]).take(order)
            for column, added in zip(cells, zip(*rows, strict=True), strict=True)
        ]
        return cells, {index: len(row) - len(keys) for index, row in uneven.items()}

    def _uneven(self, text: str, row: int) -> list[str]:
        """The cells of a short row, or of a long one whose further cells are empty."""
        width = len(self.columns)
        cells: list[str] = []
        for spaced in (False, True):  # a space before a quote, as in `1, "a, b"`
            with contextlib.suppress(csv.Error):
                cells = next(csv.reader([text], delimiter=self.delimiter, skipinitialspace=spaced, strict=True))
                if not "".join(cells[width:]).strip():
                    return cells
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
