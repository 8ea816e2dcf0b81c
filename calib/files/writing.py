"""Copy a table with one more column, a batch at a time."""

import codecs
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from calib.atomic import replacing
from calib.errors import InputError, require
from calib.files.cells import as_text, holds_any, joined
from calib.files.opening import PARQUET_SUFFIXES, WORKBOOK_SUFFIXES
from calib.files.table import Batch, Layout, Table
from calib.numerics import Array

Extended = Iterable[tuple[Batch, Array]]  # all the columns of some rows, and a number or NaN for each row


def write_with_column(table: Table, name: str, extended: Extended, output: str | os.PathLike[str], like: int) -> None:
    """Write Parquet or delimited text, by the output's suffix. In text, numbers are spelt as in column `like`."""
    suffix = Path(output).suffix.lower()
    refused = (*WORKBOOK_SUFFIXES, ".gz", ".bz2", ".zst", ".zip", ".json")
    require(suffix not in refused, f"cannot write {suffix} files; name a .csv, .tsv or .parquet output")
    with replacing(output) as scratch:
        if suffix in PARQUET_SUFFIXES:
            _write_parquet(table, name, extended, scratch)
        else:
            with scratch.open("wb") as stream:
                stream.writelines(_text_blocks(table, name, extended, suffix, like))


def _write_parquet(table: Table, name: str, extended: Extended, path: Path) -> None:
    import pyarrow.parquet as pq

    stored = table.schema or pa.schema([(column, pa.string()) for column in table.columns])
    schema = stored.append(pa.field(name, pa.float64()))
    with pa.OSFile(str(path), "wb") as stream, pq.ParquetWriter(stream, schema) as writer:
        for batch, values in extended:
            cells = batch.cells if table.schema else [table.decoded(column, exact=True) for column in batch.cells]
            writer.write_batch(pa.record_batch([*cells, pa.array(values, from_pandas=True)], schema=schema))


def _text_blocks(table: Table, name: str, extended: Extended, suffix: str, like: int) -> Iterator[bytes]:
    """A text file keeps its title, header, encoding and line ends. Anything else becomes UTF-8."""
    layout = table.layout or Layout(b"", "", "utf-8", False)
    delimiter = layout.delimiter
    if suffix in (".csv", ".tsv") and not table.name.lower().endswith(suffix):
        delimiter = "\t" if suffix == ".tsv" else delimiter.replace("\t", ",")
    delimiter = delimiter or ","
    top = layout.top.rstrip(b"\r\n")
    newline = layout.top[len(top) :].decode() or "\n"
    names = _quoted(pa.array([*table.columns, name]), delimiter).to_pylist()
    top, names = (top, ["", names[-1]]) if delimiter == layout.delimiter else (b"", names)
    try:
        top += (delimiter.join(names) + newline).encode(layout.encoding)
    except UnicodeEncodeError:
        raise InputError(f"{table.name} is in {layout.encoding}, which cannot spell {name!r}") from None
    blocks: Iterator[bytes] = map(joined, _lines(table, extended, delimiter, newline, like))
    if table.layout:
        blocks = (block.decode().encode("latin-1") for block in blocks)
    blocks = itertools.chain([top], blocks)
    return codecs.iterencode(codecs.iterdecode(blocks, "utf-8-sig"), "utf-16") if layout.utf16 else blocks


def _lines(table: Table, extended: Extended, delimiter: str, newline: str, like: int) -> Iterator[pa.Array]:
    comma = False
    for batch, values in extended:
        if not len(values):
            continue
        added = as_text(pa.array(values, from_pandas=True))
        comma = comma or holds_any(_written(batch.cells[like], table.columns[like]).filter(~np.isnan(values)), ",")
        added = _quoted(pc.replace_substring(added, ".", ","), delimiter) if comma else added
        if batch.lines and table.layout and delimiter == table.layout.delimiter:
            copied = batch.lines()
            blank = pc.equal(pc.ascii_trim(copied, " "), "")
        else:
            cells = map(_written, batch.cells, table.columns)
            copied = pc.binary_join_element_wise(*(_quoted(column, delimiter) for column in cells), delimiter)
            blank = batch.empty
        lines = pc.binary_join_element_wise(copied, added, delimiter)
        yield pc.binary_join_element_wise(pc.if_else(blank, "", lines), "", newline)


def _written(cells: pa.Array, column: str) -> pa.Array:
    try:
        return as_text(cells)
    except InputError as error:
        raise InputError(f"in the column {column!r}, {error}; name a .parquet output") from None


def _quoted(cells: pa.Array, delimiter: str) -> pa.Array:
    """Quotes where they are needed and nowhere else; Arrow's own writer quotes all text or none."""
    special = f'"\r\n{delimiter}'
    if not holds_any(cells, special):
        return cells
    wrapped = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, f"[{re.escape(special)}]"), wrapped, cells)
