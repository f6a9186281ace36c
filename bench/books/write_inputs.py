"""Gives a store made-up inputs for some days of books, which reconcile. Prints what the books must add up to."""

import argparse
import collections
import functools
import json
import pathlib

import numpy
import pyarrow
from state_rows import mark_complete, watch
from table_files import SlotTable

# The first slot of 2025-05-15, which is in Electra.
FIRST_SLOT = 11_703_599
DAY = 7200
EPOCH = 32
PAID_AFTER = 2 * EPOCH
# Whole chunks and whole epochs.
ALIGNMENT = 800
REGISTRY = 2_200_000
ACTIVE = 1_000_000
SYNC_SEATS = 512
WITHDRAWALS = 16
QUEUED_DEPOSITS = 20_000
STAKE = 32 * 10**9
FAR_FUTURE_EPOCH = numpy.uint64(2**64 - 1)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("layer", type=pathlib.Path, help="the store's consensus folder")
parser.add_argument("--days", type=int, required=True)
parser.add_argument("--epochs", type=int, required=True, help="how many of each day's have rows for votes")
parser.add_argument("--watched", type=int, help="how many validators have books; by default, all")
options = parser.parse_args()

end_slot = FIRST_SLOT + options.days * DAY
dice = numpy.random.default_rng(1)
active = numpy.arange(REGISTRY - ACTIVE, REGISTRY)
# No two are neighbours, which is the dearest kind of list.
voters = active[:: ACTIVE // options.watched][: options.watched] if options.watched else active
kept = voters if options.watched else numpy.arange(REGISTRY)
is_kept = numpy.isin(numpy.arange(REGISTRY), kept)
balances = numpy.zeros(REGISTRY, numpy.int64)
balances[active] = STAKE
expected = collections.Counter(rows=len(kept) * options.days)
opened = []


@functools.cache
def table(name):
    opened.append(SlotTable(options.layer / name))
    return opened[-1]


def count(total, slots, indexes, amounts):
    counts = (slots >= FIRST_SLOT) & (slots < end_slot) & is_kept[indexes]
    expected[total] += int((amounts * counts).sum())


def pay(slots, indexes, gwei):
    numpy.add.at(balances, indexes, gwei)
    count("consensus_gwei", slots, indexes, gwei)


def add_blocks(all_slots):
    due = dice.choice(active, len(all_slots))
    table("proposer_duties").add(all_slots, epoch=all_slots // EPOCH, validator_index=due)
    has_block = all_slots % 100 != 17
    slots, proposers = all_slots[has_block], due[has_block]
    table("blocks").add(slots, proposer_index=proposers, version="electra", fork="electra")
    table("execution_payloads").add(slots, block_number=slots, base_fee_per_gas="7")

    reward, payment = dice.integers(10**7, 5 * 10**7, (2, len(slots)))
    table("rewards").add(slots, proposer_index=proposers, total=reward, attestations=reward)
    pay(slots, proposers, reward)
    table("proposer_payments").add(
        slots, proposer_index=proposers, block_number=slots, method="builder_transfer", payment=payment * 10**9
    )
    count("execution_gwei", slots, proposers, payment)
    return slots


def add_withdrawals(blocks):
    slots = blocks.repeat(WITHDRAWALS)
    numbers = slots * WITHDRAWALS + numpy.arange(len(slots)) % WITHDRAWALS
    indexes, amounts = active[numbers % ACTIVE], dice.integers(10**7, 2 * 10**7, len(slots))
    table("withdrawals").add(slots, withdrawal_index=numbers, validator_index=indexes, amount=amounts)
    numpy.subtract.at(balances, indexes, amounts)


def add_sync_duties(blocks):
    members = numpy.sort(dice.choice(active, SYNC_SEATS, replace=False))
    seats = numpy.flatnonzero(is_kept[members])
    slots, positions = blocks.repeat(len(seats)), numpy.tile(seats, len(blocks))
    indexes, signed = members[positions], dice.random(len(slots)) > 0.02
    reward = numpy.where(signed, 22_000, -22_000)
    table("sync_participation").add(slots, committee_position=positions, validator_index=indexes, participated=signed)
    table("sync_committee_rewards").add(slots, validator_index=indexes, reward=reward)
    pay(slots, indexes, reward)


def add_votes(start):
    """Each epoch deals the validators out to its slots anew."""
    missed = dice.random(len(voters)) < 0.01
    votes = {"head": (2400, 0), "target": (4600, -4600), "source": (2500, -2500)}
    gwei = {vote: numpy.where(missed, penalty, reward) for vote, (reward, penalty) in votes.items()}
    epoch = start // EPOCH
    table("attestation_rewards").add(
        numpy.full(len(voters), start), epoch=epoch, validator_index=voters, inactivity=0, **gwei
    )
    pay(start + PAID_AFTER, voters, sum(gwei.values()))

    offsets = dice.integers(EPOCH, size=len(voters), dtype=numpy.uint8)
    order = numpy.argsort(offsets, kind="stable")
    slots, indexes, missed = start + offsets[order].astype(numpy.int64), voters[order], missed[order]
    correct = pyarrow.array(~missed, mask=missed)
    table("attestation_duties").add(
        slots,
        epoch=epoch,
        validator_index=indexes,
        included=~missed,
        inclusion_slot=pyarrow.array(slots + 1, mask=missed),
        inclusion_delay=correct,
        **{f"{vote}_correct": correct for vote in votes},
    )
    count("votes_due", slots, indexes, 1)


def add_snapshots(slot):
    table("queued_deposits").add(numpy.full(QUEUED_DEPOSITS, slot), position=range(QUEUED_DEPOSITS), amount=STAKE)
    table("validators").add(
        numpy.full(len(kept), slot),
        validator_index=kept,
        balance=balances[kept],
        effective_balance=numpy.where(balances[kept] > 0, STAKE, 0),
        status=numpy.where(balances[kept] > 0, "active_ongoing", "withdrawal_done"),
        withdrawable_epoch=numpy.where(balances[kept] > 0, FAR_FUTURE_EPOCH, numpy.uint64(0)),
    )


def vote_epochs_paid_in(begin, end):
    """Gives their first slots."""
    starts = range(FIRST_SLOT - PAID_AFTER + -FIRST_SLOT % EPOCH, end_slot, EPOCH)
    with_rows = (start for place, start in enumerate(starts) if place % (DAY // EPOCH) < options.epochs)
    return [start for start in with_rows if begin <= start + PAID_AFTER < end]


# The blocks that began the store would leave a gap after these days.
for path in options.layer.glob("*/*-*.parquet"):
    path.unlink()
first = (FIRST_SLOT - 3 * EPOCH) // ALIGNMENT * ALIGNMENT
last = ((end_slot + 3 * EPOCH) // ALIGNMENT + 1) * ALIGNMENT
bounds = [first, *range(FIRST_SLOT, end_slot + 1, DAY), last]
for begin, end in zip(bounds, bounds[1:]):
    blocks = add_blocks(numpy.arange(begin, end))
    add_withdrawals(blocks)
    add_sync_duties(blocks)
    for start in vote_epochs_paid_in(begin, end):
        add_votes(start)
    if end != last:
        add_snapshots(end - 1)
for writer in opened:
    writer.end_file()
mark_complete(options.layer, first, last, watch(options.layer, voters) if options.watched else None)
print(json.dumps(expected))
