"""Users' tables: CSV and TSV as people save them, workbooks, Parquet and data frames."""

from calib.files.opening import Data, File, open_table
from calib.files.table import Batch, Columns, Table
from calib.files.writing import write_with_column

__all__ = ["Batch", "Columns", "Data", "File", "Table", "open_table", "write_with_column"]
