#include "engine/run/raw_replay.hpp"

#include "base/stop.hpp"

namespace chainkeep {

Edges replay_raw(Store& store, const Loader& loader, Range range, const Edges& edges, Range wanted,
                 const RecordVisitor& visit, const std::stop_token& stop) {
    const Table& raw = *loader.info().raw;
    const std::string_view unit = unit_of(loader.info().layer);
    Hash last = edges.parent;
    Edges own{last, last};
    PayloadEdges payloads{.last = edges.payloads.parent};
    store.scan(raw, range, [&](const StoredRow& row) {
        throw_if_stopped(stop);
        const Position position = row.number(raw.columns.front().name);
        const auto record =
            within(fmt::format("{} at {} {}", raw.name, unit, position), [&] { return loader.restore(row); });
        if (record->link().position != position || record->link().parent != last ||
            !payloads.leads_to(record->payload_edges())) {
            throw BadData("{} is damaged or lacks a row at or just before {} {}", raw.name, unit, position);
        }
        last = record->link().hash;
        payloads = record->payload_edges();
        if (position < wanted.begin) own.parent = last;
        if (position < wanted.end) own.last = last;
        if (wanted.contains(position)) visit(*record);
    });
    if (last != edges.last || !payloads.leads_to({.parent = edges.payloads.last}))
        throw BadData("{} is damaged or lacks a row just before {} {}", raw.name, unit, range.end);
    return own;
}

}  // namespace chainkeep
