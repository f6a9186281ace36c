"""Replaces a table's files with the given rows, in the exact schema that chainkeep demands and DuckDB cannot write."""

import argparse
import pathlib

import numpy
import pyarrow.parquet

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("rows", help="a Parquet file, in which the rows of a page are together")
parser.add_argument("folder", type=pathlib.Path)
parser.add_argument("column", nargs="?", help="divides the rows into pages; without it, all go in base.parquet")
parser.add_argument("page_size", nargs="?", type=int)
parser.add_argument("--exact-names", action="store_true", help="name a file by its rows, and not by its whole page")
options = parser.parse_args()

base = options.folder / "base.parquet"
rows = pyarrow.parquet.ParquetFile(options.rows).read().cast(pyarrow.parquet.read_schema(base))

# A file is never written in place, as chainkeep keeps hard links to it.
if options.column is None:
    base.unlink()
    pyarrow.parquet.write_table(rows, base, compression="zstd")
else:
    for old in options.folder.glob("*-*.parquet"):
        old.unlink()
    keys = rows[options.column].to_numpy()
    for page, offset, length in zip(*numpy.unique(keys // options.page_size, return_index=True, return_counts=True)):
        first = int(page) * options.page_size
        last = first + options.page_size - 1
        if options.exact_names:
            first, last = keys[offset], keys[offset + length - 1]
        path = options.folder / f"{first:012}-{last:012}.parquet"
        pyarrow.parquet.write_table(rows.slice(offset, length), path, compression="zstd")
