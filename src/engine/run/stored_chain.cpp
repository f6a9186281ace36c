#include "engine/run/stored_chain.hpp"

#include "base/stop.hpp"

namespace chainkeep {

std::map<Position, Hash> stored_hashes(TableReader& store, const LoaderInfo& chain, Range range) {
    std::map<Position, Hash> hashes;
    for (const Table* table : {chain.raw, chain.derived.front()}) {
        store.scan(table->select({chain.hash_column}), range, [&](const StoredRow& row) {
            hashes.emplace(row.number(table->columns.front().name), row.hash(chain.hash_column));
        });
    }
    return hashes;
}

Edges replay_chain(TableReader& store, const ChainLoader& chain, const Replay& replay, Range wanted,
                   const RecordVisitor& visit, const std::stop_token& stop) {
    const LoaderInfo& info = chain.info();
    const Table& raw = *info.raw;
    const std::string_view unit = unit_of(info.layer);
    Edges before{.last = replay.edges.parent, .carried_out = replay.edges.carried_in};
    Edges own{before.last, before.last};
    store.scan(raw, replay.input, [&](const StoredRow& row) {
        throw_if_stopped(stop);
        const Position position = row.number(raw.columns.front().name);
        const auto record =
            within(fmt::format("{} at {} {}", raw.name, unit, position), [&] { return chain.restore(row); });
        if (record->link().position != position || !info.links(before, record->edges()))
            throw BadData("{} is damaged or lacks a row at or just before {} {}", raw.name, unit, position);
        before = record->edges();
        if (position < wanted.begin) own.parent = before.last;
        if (position < wanted.end) own.last = before.last;
        if (wanted.contains(position)) visit(*record);
    });
    if (!info.links(before, {.parent = replay.edges.last, .carried_in = replay.edges.carried_out}))
        throw BadData("{} is damaged or lacks a row just before {} {}", raw.name, unit, replay.input.end);
    return own;
}

}  // namespace chainkeep
