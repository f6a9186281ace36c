#include "engine/run/sparse_chain.hpp"

#include "base/log.hpp"
#include "codec/hex.hpp"
#include "engine/plan/goal.hpp"
#include "engine/run/failures.hpp"

namespace chainkeep {
namespace {

RangeSet lacking_before(const Indexer& indexer, const Coverage& coverage, Position position) {
    Goal goal(indexer, indexer.chain(), no_end, OnUnavailable::retry);
    goal.set_scope({.derived = true});
    goal.has_source = true;
    return goal.lacking(coverage, {indexer.chain().sequential_from(), position});
}

void guard_earlier_ranges(const Indexer& indexer, Job& job) {
    const Range earlier{indexer.chain().sequential_from(), job.range.begin};
    if (earlier.empty() || job.range.empty()) return;
    const std::string_view name = indexer.chain().name();
    const uint64_t last_change = indexer.store.last_change();
    const Coverage coverage = indexer.store.coverage();
    if (const RangeSet lacking = lacking_before(indexer, coverage, earlier.end); !lacking.empty()) {
        if (const RangeSet pruned = lacking.clip(coverage.with_status(name, Stage::load, Status::unavailable));
            !pruned.empty()) {
            throw Error(
                "no node has {}, in which a factory may have made children; run chainkeep maintain reset --status "
                "unavailable and give a node with that history, or give the factory an entry of its own with a later "
                "start_block",
                describe(indexer.store.layer(), pruned.front()));
        }
        throw NotYet("{} must have {} before it can go on", name, describe(indexer.store.layer(), lacking.front()));
    }
    job.guard = {last_change, {{name, Stage::load, earlier, coverage.completed(name, Stage::load).clip(earlier)}}};
}

void clear_doubts(const Indexer& indexer) {
    const LoaderInfo& info = indexer.chain().info();
    for (Doubt doubt : indexer.sparse_source->take_doubts()) {
        if (doubt.range.end > indexer.chain().sequential_from()) doubt.range.end = no_end;
        log::debug("clearing {} from {} {}", info.name, unit_of(info.layer), doubt.range.begin);
        indexer.store.commit(Clear{&info, doubt.range, doubt.edges});
    }
}

std::vector<Position> witnessed(TableReader& store, const LoaderInfo& chain, Range range) {
    std::vector<Position> positions;
    const Table witness = chain.derived.front()->select({});
    try {
        store.scan(witness, range, [&](const StoredRow& row) { positions.push_back(row.number(witness.key.front())); });
    } catch (const Unreadable&) {
        // A replay is what mends that table.
        positions.clear();
    }
    return positions;
}

Rows nearest_row(TableReader& store, const Table& table, const Search& search) {
    try {
        return store.search(table, search).rows;
    } catch (const Unreadable&) {
        // The commit will meet the same damage, and has the way to mend it.
        return Rows(table);
    }
}

/// A cut through a span has no stored edge, so the nearest stored block on each such side must be on the nodes' chain.
void check_cuts(const Indexer& indexer, const Job& job, Range fetched, const RetryBudget& budget) {
    if (indexer.source == nullptr || job.fetch()->reorg) return;
    const LoaderInfo& info = indexer.chain().info();
    const Table hashes = info.derived.front()->select({info.hash_column});
    for (const Span& span : completed_within(job.basis, fetched)) {
        for (const Range rest : {Range{span.range.begin, fetched.begin}, Range{fetched.end, span.range.end}}) {
            if (span.stage != Stage::load) continue;
            const Rows nearest = nearest_row(indexer.store, hashes,
                                             {.range = rest, .descending = rest.end <= fetched.begin, .limit = 1});
            const Position position = nearest.count > 0 ? nearest.columns.front().number<Position>(0) : no_end;
            if (position > indexer.source->view().head.position) continue;
            std::optional<Link> header;
            indexer.source->read_headers([&](ChainReader& node) { header = node.header_at(position); }, budget);
            if (!header || to_hex(header->hash) != nearest.columns.back().text(0))
                throw BadData("the node's chain lacks the stored {} {}", unit_of(info.layer), position);
        }
    }
}

}  // namespace

Edges fetch_sparse(const Indexer& indexer, const Job& job, Tie tie, size_t attempt, const RecordVisitor& visit,
                   const RetryBudget& budget) {
    const Fetch& way = *job.fetch();
    const Order order{job.range, job.part_of,        job.scope.options,    way.kept,
                      tie,       way.may_stop_early, way.reorg.has_value()};
    Range fetched = job.range;
    const RecordVisitor each = [&](Record& record) {
        fetched.end = record.link().position + 1;
        visit(record);
    };
    const Edges edges = indexer.sparse_source->fetch(order, attempt, each, budget);
    check_cuts(indexer, job, fetched, budget);
    return edges;
}

bool has_earlier_ranges(const Indexer& indexer, Position position) {
    return position <= indexer.chain().sequential_from() ||
           lacking_before(indexer, indexer.store.coverage(), position).empty();
}

Position write_sparse(const Indexer& indexer, Job& job, const std::function<Position()>& write) {
    guard_earlier_ranges(indexer, job);
    try {
        const Position end = write();
        indexer.sparse_source->note_stored(job.range.begin);
        clear_doubts(indexer);
        return end;
    } catch (const StartOver& cause) {
        clear_doubts(indexer);
        throw StaleBasis(cause.what());
    }
}

void replay_sparse(TableReader& store, const ChainLoader& chain, Range range, const RecordVisitor& visit,
                   const std::stop_token& stop) {
    const Table& raw = *chain.info().raw;
    const std::string_view unit = unit_of(chain.info().layer);
    const std::vector<Position> expected = witnessed(store, chain.info(), range);
    auto next = expected.begin();
    store.scan(raw, range, [&](const StoredRow& row) {
        throw_if_stopped(stop);
        const Position position = row.number(raw.key.front());
        if (next != expected.end() && *next == position) ++next;
        visit(*within(fmt::format("{} at {} {}", raw.name, unit, position), [&] { return chain.restore(row); }));
    });
    if (next != expected.end()) throw BadData("{} lacks the row of {} {}", raw.name, unit, *next);
}

}  // namespace chainkeep
