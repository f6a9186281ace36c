#include "store/clickhouse/attempts.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "codec/number.hpp"
#include "store/lease.hpp"
#include "store/upgrade.hpp"

namespace chainkeep::clickhouse {

void Attempts::replace(const LoaderInfo* loader, Range written, Spools& spools, const Record& record) {
    // An insert that failed may have landed in part, so the next try is a new attempt and the old one stays hidden.
    client_.retries().run([&] {
        for (const auto& [table, spool] : spools) nullable_.allow_nulls(*table, spool.columns_with_nulls());
        for (bool closed = false; !closed;) {
            const uint64_t attempt = open(written);
            for (auto& [table, spool] : spools)
                spool.insert(client_, attempt + (loader != nullptr && loader->is_raw(table) ? 1 : 0));
            closed = close(attempt, record);
        }
    });
}

void Attempts::remove(const std::function<std::optional<std::vector<Removal>>(Entry&)>& record) {
    ledger_.update([&](Entry& entry) {
        const auto removals = record(entry);
        if (removals) supersede(*removals, entry.head);
        return removals.has_value();
    });
}

void Attempts::supersede(const std::vector<Removal>& removals, Head& head) {
    for (const Removal& removal : removals) head.superseded.append_range(shown_in(removal, head));
    superseded_ = head.superseded.size();
}

uint64_t Attempts::open(Range range) {
    // Two workers may pick the same number, and only one gets it.
    const uint64_t owner = random_id();
    uint64_t attempt = 0;
    ledger_.update([&](Entry& entry) {
        Head& head = entry.head;
        if (const auto found = std::ranges::find(head.open, owner, &Mark::owner); found != head.open.end()) {
            attempt = found->attempt;
            return false;
        }
        check_format(head.format);
        const uint64_t first = std::max(head.last_attempt + 1, head.now_microseconds);
        head.open.insert(head.open.end(), {{first, range, owner}, {first + 1, range, owner}});
        head.last_attempt = first + 1;
        for (Cutoff& cutoff : head.cutoffs) cutoff.is_refilled |= cutoff.range.overlaps(range);
        return true;
    });
    return attempt;
}

bool Attempts::close(uint64_t attempt, const Record& record) {
    bool offered = false;
    bool closed = false;
    bool is_overtaken = false;
    ledger_.update([&](Entry& entry) {
        Head& head = entry.head;
        const uint64_t age = head.age_seconds(attempt);
        // Only we, or a sweep long after, can have closed it.
        closed = offered && !head.is_open(attempt) && age < 2 * attempt_seconds;
        is_overtaken = std::ranges::any_of(
            head.open, [&](const Mark& mark) { return mark.attempt == attempt && mark.sequence != 0; });
        if (closed || is_overtaken || age >= attempt_seconds) return false;
        check_format(head.format);
        supersede(record(entry), head);
        std::erase_if(head.open,
                      [&](const Mark& mark) { return mark.attempt == attempt || mark.attempt == attempt + 1; });
        return offered = true;
    });
    if (!closed && !is_overtaken) throw Retryable("a commit to {} took over {} s", client_.label(), attempt_seconds);
    return closed;
}

std::vector<Mark> Attempts::shown_in(const Removal& removal, const Head& head) const {
    std::vector<std::string> selects;
    for (const Table* table : removal.tables) {
        // Rows that this replica has not fetched yet would get no mark, and be shown beside the new ones for good.
        if (removal.may_have_rows) replicas_.catch_up(table->name);
        selects.push_back(fmt::format("SELECT attempt, {} AS at FROM {} WHERE {}", position_of(*table),
                                      schema_.data(table->name), in_range(*table, removal.range)));
    }
    std::vector<Mark> marks;
    for (const auto& row : client_.run(fmt::format("SELECT attempt, min(at), max(at) + 1 FROM ({}) GROUP BY attempt",
                                                   fmt::join(selects, " UNION ALL ")))) {
        const Mark mark{parse_uint64(row.at(0)), {parse_uint64(row.at(1)), parse_uint64(row.at(2))}};
        const auto covers_it = [&](const Mark& other) {
            return other.attempt == mark.attempt && other.range.contains(mark.range);
        };
        // Marks that share a range are one condition to a sweep, and a server is slow to plan hundreds.
        if (mark.attempt <= head.last_attempt && !head.is_open(mark.attempt) &&
            std::ranges::none_of(head.superseded, covers_it))
            marks.push_back({.attempt = mark.attempt, .range = removal.range, .sequence = head.sequence + 1});
    }
    return marks;
}

}  // namespace chainkeep::clickhouse
