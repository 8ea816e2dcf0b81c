"""Choose the reader for a file or a data frame."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from calib.errors import require
from calib.files.table import Columns, Table

PARQUET_SUFFIXES = (".parquet", ".pq")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

Data: TypeAlias = Any  # a path, a File, a data frame, an Arrow table or a dict of columns


@dataclass(frozen=True)
class File:
    """A path, with whatever about it should not be guessed."""

    path: str | os.PathLike[str]
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None

    def __fspath__(self) -> str:
        return os.fspath(self.path)


def open_table(data: Data, names: Sequence[str]) -> Table:
    """Open a table in which these column names are expected; they tell its header from a title above it."""
    if not isinstance(data, str | os.PathLike):
        tabular = any(hasattr(data, part) for part in ("columns", "keys"))
        require(tabular, f"data must be a path, a data frame or a dict of columns, not {type(data).__name__}")
        return Columns(data)
    file = data if isinstance(data, File) else File(data)
    path = Path(file)
    require(path.exists(), f"no such file: {path}")
    require(path.is_file(), f"{path} is a folder or a pipe; name one file, joining any parts first")
    require(path.suffix.lower() != ".zip", f"{path} is an archive; unpack it first")
    # Each reader loads its own library, so only the one needed is imported.
    if path.suffix.lower() in PARQUET_SUFFIXES:
        from calib.files.parquet import Parquet

        return Parquet(path)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        from calib.files.workbook import Workbook

        return Workbook(path, names, file.sheet)
    from calib.files.delimited import Delimited

    return Delimited(path, names, file.encoding, {"tab": "\t", "\\t": "\t"}.get(file.delimiter or "", file.delimiter))
