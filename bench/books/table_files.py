"""Adds rows to a Parquet store in chainkeep's own layout and schemas."""

import zlib

import numpy
import pyarrow
import pyarrow.parquet

GENESIS_TIME = 1_606_824_023
SECONDS_PER_SLOT = 12
ROW_GROUP_BYTES = 4 << 20
# A merged file is final at either size.
FILE_BYTES = 256 << 20
FILE_SLOTS = 25_000
FORMAT = {"compression": "zstd", "use_dictionary": False, "data_page_version": "2.0", "write_page_checksum": True}
HEX_BYTES = {"pubkey": 48, "signature": 96, "randao_reveal": 96, "logs_bloom": 256, "address": 20}


def random_hex(name, count):
    """The same for the same name, so that a validator keeps its key."""
    size = HEX_BYTES.get(name, 32)
    digits = numpy.random.default_rng(zlib.crc32(name.encode())).bytes(count * size).hex().encode()
    text = numpy.char.add(b"0x", numpy.frombuffer(digits, f"S{2 * size}"))
    return pyarrow.array(text).cast(pyarrow.string())


def column_of(field, values, count):
    """One value stands for all rows. A column with none is NULL, or else 0 or random hex."""
    if values is None and not field.nullable:
        values = random_hex(field.name, count) if field.type == pyarrow.string() else 0
    if values is None or isinstance(values, (int, str)):
        return pyarrow.repeat(pyarrow.scalar(values).cast(field.type), count)
    return pyarrow.array(values).cast(field.type)


def rows_of(folder, count, columns):
    schema = pyarrow.parquet.read_schema(folder / "base.parquet")
    return pyarrow.table([column_of(field, columns.get(field.name), count) for field in schema], schema=schema)


def file_name(first, last):
    return f"{first:012}-{last:012}.parquet"


def replace_file(path, rows):
    """A file is never written in place, as chainkeep keeps hard links to it."""
    path.unlink(missing_ok=True)
    pyarrow.parquet.write_table(rows, path, **FORMAT)


class SlotTable:
    """Writes a table's rows, which come in order, in files and row groups of the sizes that a backfill leaves."""

    def __init__(self, folder):
        self.folder = folder
        self.path = folder / "unfinished"
        self.writer = None
        self.pending = []

    def add(self, slot, **columns):
        if len(slot) == 0:
            return
        time = (GENESIS_TIME + SECONDS_PER_SLOT * slot) * 1000
        self.pending.append(rows_of(self.folder, len(slot), {"slot": slot, "slot_timestamp": time, **columns}))
        if self.writer is None:
            self.writer = pyarrow.parquet.ParquetWriter(self.path, self.pending[0].schema, **FORMAT)
            self.first = slot[0]
        self.last = slot[-1]
        if sum(rows.nbytes for rows in self.pending) >= ROW_GROUP_BYTES:
            self.write_pending()
        if self.path.stat().st_size >= FILE_BYTES or self.last - self.first >= FILE_SLOTS:
            self.end_file()

    def write_pending(self):
        if self.pending:
            rows = pyarrow.concat_tables(self.pending)
            self.writer.write_table(rows, row_group_size=len(rows) * ROW_GROUP_BYTES // rows.nbytes)
            self.pending = []

    def end_file(self):
        if self.writer is not None:
            self.write_pending()
            self.writer.close()
            self.path.rename(self.folder / file_name(self.first, self.last))
            self.writer = None
