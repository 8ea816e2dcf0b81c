"""Parquet files, whose cells keep their types."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from calib.errors import InputError
from calib.files.table import BATCH_ROWS, Batch, Table


class Parquet(Table):
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, str(path)
        try:
            with pa.OSFile(str(path)) as stream:
                self.schema = _opened(stream).schema_arrow
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"cannot read {path} as Parquet: {error}") from None
        self.columns = self.schema.names

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        names, row = [self.columns[i] for i in columns], 1
        try:
            with pa.OSFile(str(self.path)) as stream:
                for block in _opened(stream).iter_batches(BATCH_ROWS, columns=list(dict.fromkeys(names))):
                    yield Batch.full(row, [block.column(name) for name in names])
                    row += len(block)
        except (pa.ArrowException, KeyError) as error:
            raise InputError(f"cannot read {self.name} past row {row - 1:,}: {error}") from None


def _opened(stream: pa.NativeFile) -> pq.ParquetFile:
    """Spark's timestamps are read in microseconds: in nanoseconds, the year 9999 would wrap round to 1816."""
    return pq.ParquetFile(stream, coerce_int96_timestamp_unit="us")
