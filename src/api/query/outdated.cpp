#include "api/query/outdated.hpp"

#include "store/state_tables.hpp"

namespace chainkeep::api {
namespace {

void visit_changes(const Reading& reading, const Listing& listing, uint64_t after,
                   const std::function<void(const Change&)>& visit) {
    if (after >= reading.last_change) return;
    const StateTables& tables = state_tables(reading.store.layer());
    const Search search{.range = {after + 1, reading.last_change + 1},
                        .matches = {{{"loader_name"}, {std::string(listing.loader->name)}}}};
    reading.store.find(tables.changes, search, [&](const StoredRow& row) {
        // An entry names the last stage that changed.
        const Change change = tables.read_change(row);
        // The rows that a client has of an expired range are still right.
        if (change.kind == ChangeKind::expired) return;
        if (change.stage == Stage::transform || listing.loader->is_raw(&listing.table)) visit(change);
    });
}

/// 0 if there is no such entry.
uint64_t time_of_change(const Reading& reading, uint64_t id) {
    uint64_t time = 0;
    reading.store.find(state_tables(reading.store.layer()).changes.select({"changed_at"}), {.range = {id, id + 1}},
                       [&](const StoredRow& row) { time = row.number("changed_at"); });
    return time;
}

}  // namespace

Outdated outdated_behind(const Reading& reading, const Listing& listing, const Cursor& cursor) {
    const Range served = cursor.served();
    const Range wanted = served.clip({cursor.origin, no_end});
    Outdated outdated{.start = cursor.outdated_from};
    const auto note = [&](Range range) {
        if (!range.empty()) outdated.start = std::min(range.begin, outdated.start.value_or(no_end));
    };
    // The store was restored or made anew, so its log cannot tell what differs.
    const bool is_of_another_log =
        cursor.last_change > reading.last_change ||
        (cursor.changed_at != 0 && cursor.changed_at != time_of_change(reading, cursor.last_change));
    if (is_of_another_log && !cursor.descending) note(wanted);
    visit_changes(reading, listing, cursor.last_change, [&](const Change& change) {
        if (!cursor.descending) note(change.range.clip(wanted));
        // This counts before the origin too, as a client may have begun again where an earlier reorg did.
        const Range unsettled = change.range.clip(served).clip({cursor.settled_end, no_end});
        if (change.kind == ChangeKind::appended || unsettled.empty()) return;
        outdated.by_reorg = true;
        note(unsettled);
    });
    return outdated;
}

Cursor cursor_at(const Reading& reading, const Listing& listing, Position origin, Position edge) {
    return {.last_change = reading.last_change,
            .settled_end = reading.settled_end(listing.loader->name),
            .edge = edge,
            .listing = listing.digest(),
            .resumes = true,
            .origin = std::min(origin, edge),
            .changed_at = time_of_change(reading, reading.last_change)};
}

}  // namespace chainkeep::api
