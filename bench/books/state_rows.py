"""Makes a store's state tables say that the inputs of the books are complete."""

import hashlib

import numpy
import pyarrow
import pyarrow.parquet
from table_files import file_name, random_hex, replace_file, rows_of

CHUNK_SIZE = 100
# As in src/store/parquet/state_files.cpp.
PAGE_SLOTS = 200 * CHUNK_SIZE
LABELS = 20

NARROWED = ["attestation_duties", "attestation_rewards", "sync_committee_rewards", "sync_participation", "validators"]
WHOLE = ["blocks", "committees", "leaving_validators", "next_consolidations", "proposer_duties", "proposer_payments"]
WHOLE += ["queued_deposits", "rewards", "sync_committees", "validator_changes"]
LOADERS = sorted(NARROWED + WHOLE)


def add_to_base(folder, count, columns):
    path = folder / "base.parquet"
    stored = pyarrow.parquet.ParquetFile(path).read()
    replace_file(path, pyarrow.concat_tables([stored, rows_of(folder, count, columns)]))


def watch(layer, indexes):
    """Does what `sync --validators` would, and gives the id of the filter."""
    text = ",".join(f"{index}-{index}" for index in indexes)
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    add_to_base(layer / "store_info", 1, {"name": f"validator_filter_{digest}", "value": text})
    count = len(indexes)
    labels = {
        "validator_index": indexes,
        "pubkey": random_hex("pubkey", count),
        "label": [f"client {place % LABELS}" for place in range(count)],
        "watched": True,
    }
    add_to_base(layer / "validator_labels", count, labels)
    return digest


def completed(loader, start, end, validator_filter):
    """The columns of all three tables that tell of a range, or of several. No raw replies are kept."""
    return {
        "loader_name": loader,
        "raw_table_name": f"raw_{loader}",
        "start_slot": start,
        "end_slot": end - 1,
        "status": "completed",
        "processed_count": end - start,
        "senders": loader == "blocks",
        "loader_version": 1,
        "snapshots": "daily" if loader == "validators" else None,
        "validator_filter": validator_filter if loader in NARROWED else None,
        "worker_id": "bench",
    }


def mark_complete(layer, start, end, validator_filter):
    for page in range(start - start % PAGE_SLOTS, end, PAGE_SLOTS):
        starts = numpy.arange(max(page, start), min(page + PAGE_SLOTS, end), CHUNK_SIZE)
        chunks = [completed(loader, starts, starts + CHUNK_SIZE, validator_filter) for loader in LOADERS]
        for folder in layer / "load_state_chunks", layer / "transformer_progress":
            rows = pyarrow.concat_tables(rows_of(folder, len(starts), columns) for columns in chunks)
            replace_file(folder / file_name(page, page + PAGE_SLOTS - 1), rows)

    stages = [{"stage": "load", "senders": False, "loader_version": 0}, {"stage": "transform"}]
    runs = [completed(loader, start, end, validator_filter) | stage for loader in LOADERS for stage in stages]
    coverage = layer / "coverage"
    replace_file(coverage / "base.parquet", pyarrow.concat_tables(rows_of(coverage, 1, run) for run in runs))

    reached = {"loader_name": LOADERS, "start_slot": start, "next_slot": end, "next_raw_slot": end}
    checkpoints = layer / "checkpoints"
    replace_file(checkpoints / "base.parquet", rows_of(checkpoints, len(LOADERS), {**reached, "finalized_slot": end}))
