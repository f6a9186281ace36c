#include "store/clickhouse/attempts.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "base/stop.hpp"
#include "store/lease.hpp"

namespace chainkeep::clickhouse {
namespace {

constexpr size_t most_superseded = 64;
/// A server parses 256 KiB of a statement, and a range that was stored slot by slot leaves thousands of marks.
constexpr size_t marks_a_statement = 2000;

uint64_t age_seconds(uint64_t attempt, const Head& head) {
    return (head.now_microseconds - std::min(attempt, head.now_microseconds)) / 1'000'000;
}

std::string in_range(const Table& table, Range range) {
    return fmt::format("{0} >= {1} AND {0} < {2}", position_of(table), range.begin, range.end);
}

std::string is_marked(const Table& table, std::span<const Mark> marks) {
    std::map<std::string, std::vector<uint64_t>> attempts_by_range;
    for (const Mark& mark : marks) attempts_by_range[in_range(table, mark.range)].push_back(mark.attempt);
    std::vector<std::string> conditions;
    conditions.reserve(attempts_by_range.size());
    for (const auto& [range, attempts] : attempts_by_range)
        conditions.push_back(fmt::format("(attempt IN ({}) AND {})", fmt::join(attempts, ","), range));
    return fmt::to_string(fmt::join(conditions, " OR "));
}

}  // namespace

void Attempts::replace(const Replacement& replacement, Spools& spools, const std::function<void(Entry&)>& record) {
    // An insert that failed may have landed in part, so the next try is a new attempt and the old one stays hidden.
    client_.persistence().run([&] {
        const uint64_t attempt = open(replacement.written);
        for (auto& [table, spool] : spools)
            spool.insert(client_,
                         attempt + (replacement.loader != nullptr && replacement.loader->is_raw(table) ? 1 : 0));
        if (!close(attempt, replacement, record))
            throw Retryable("a commit to {} took over {} s", client_.label(), attempt_seconds);
    });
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
        const uint64_t first = std::max(head.last_attempt + 1, head.now_microseconds);
        head.open.insert(head.open.end(), {{first, range, owner}, {first + 1, range, owner}});
        head.last_attempt = first + 1;
        return true;
    });
    return attempt;
}

bool Attempts::close(uint64_t attempt, const Replacement& replacement, const std::function<void(Entry&)>& record) {
    bool offered = false;
    bool closed = false;
    ledger_.update([&](Entry& entry) {
        Head& head = entry.head;
        const uint64_t age = age_seconds(attempt, head);
        // Only we, or a sweep long after, can have closed it.
        closed = offered && !head.is_open(attempt) && age < 2 * attempt_seconds;
        if (closed || age >= attempt_seconds) return false;
        record(entry);
        head.superseded.append_range(shown_in(replacement, head));
        std::erase_if(head.open,
                      [&](const Mark& mark) { return mark.attempt == attempt || mark.attempt == attempt + 1; });
        needs_sweep_ = head.superseded.size() > most_superseded;
        return offered = true;
    });
    return closed;
}

std::vector<Mark> Attempts::shown_in(const Replacement& replacement, const Head& head) const {
    std::vector<std::string> selects;
    for (const Table* table : replacement.tables) {
        selects.push_back(fmt::format("SELECT attempt, {} AS at FROM {} WHERE {}", position_of(*table),
                                      schema_.data(table->name), in_range(*table, replacement.range)));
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
            marks.push_back({mark.attempt, replacement.range});
    }
    return marks;
}

void Attempts::sweep(const Tables& tables) {
    const std::unique_lock lock(sweeping_, std::try_to_lock);
    if (!lock) return;
    const Head head = client_.persistence().run([&] { return ledger_.head(); });
    std::vector<Mark> marks = head.superseded;
    std::ranges::copy_if(head.open, std::back_inserter(marks),
                         [&](const Mark& mark) { return age_seconds(mark.attempt, head) > 3 * attempt_seconds; });
    if (marks.empty()) return;

    for (const auto& [table, some] :
         std::views::cartesian_product(tables, std::views::chunk(marks, marks_a_statement))) {
        const std::string rows = fmt::format("FROM {} WHERE {}", schema_.data(table->name), is_marked(*table, some));
        client_.persistence().run([&] {
            if (!client_.run(fmt::format("SELECT 1 {} LIMIT 1", rows)).empty()) client_.run("DELETE " + rows);
        });
    }
    // A query that is just starting may have taken its parts before the deletion, and not yet have read the marks.
    sleep_seconds(1, client_.persistence().stop());
    const auto is_done = [&](const Mark& mark) { return std::ranges::contains(marks, mark); };
    ledger_.update([&](Entry& entry) {
        return std::erase_if(entry.head.open, is_done) + std::erase_if(entry.head.superseded, is_done) > 0;
    });
}

}  // namespace chainkeep::clickhouse
