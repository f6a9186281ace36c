#include "store/clickhouse/sweeper.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "base/log.hpp"
#include "base/stop.hpp"
#include "codec/number.hpp"

namespace chainkeep::clickhouse {
namespace {

constexpr size_t marks_between_sweeps = 64;
/// Each entry of the ledger repeats the marks, so past this many they are swept whatever is running.
constexpr size_t most_waiting_marks = 10'000;
/// A server parses 256 KiB of a statement, and a range that was stored slot by slot leaves thousands of marks.
constexpr size_t marks_a_statement = 2000;
constexpr size_t cutoffs_a_statement = 200;
/// How old a query is taken to be where we cannot see them all.
constexpr uint64_t unseen_query_microseconds = 600'000'000;
constexpr uint64_t short_query_microseconds = 5'000'000;
/// How long a sweep waits for short queries to end, and for those that are just starting to read the ledger.
constexpr double pause_seconds = 1;
constexpr double postponement_seconds = 600;

/// A profile may have a deletion return before the rows are gone, and they would show again with their marks.
const Settings once_rows_are_gone{{"lightweight_deletes_sync", "2"}};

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

bool Sweeper::is_due(size_t superseded) const {
    return superseded > left_by_last_sweep_ + marks_between_sweeps;
}

uint64_t Sweeper::oldest_query_start(const Head& head) {
    const uint64_t unseen = head.now_microseconds - unseen_query_microseconds;
    if (replicas_.exist()) return unseen;
    try {
        // This query is among them, so there is always one.
        return parse_uint64(
            client_
                .run("SELECT toUnixTimestamp64Micro(now64(6)) - toInt64(max(elapsed) * 1e6) FROM system.processes "
                     "WHERE query_kind IN ('Select', 'Insert', 'Create')")
                .at(0)
                .at(0));
    } catch (const Refusal& refusal) {
        if (refusal.code != Refusal::access_denied) throw;
        return unseen;
    }
}

uint64_t Sweeper::sweepable_until(const Head& head) {
    uint64_t newest = 0;
    for (const Mark& mark : head.superseded) newest = std::max(newest, mark.seen_at);
    for (const Cutoff& cutoff : head.cutoffs) newest = std::max(newest, cutoff.seen_at);
    if (newest == 0 || head.superseded.size() + head.cutoffs.size() > most_waiting_marks) return newest;
    const auto oldest = [&] { return client_.retries().run([&] { return oldest_query_start(head); }); };
    const uint64_t start = oldest();
    if (newest <= start || start + short_query_microseconds <= head.now_microseconds) return start;
    sleep_seconds(pause_seconds, client_.retries().stop());
    return oldest();
}

bool Sweeper::begin_deletion(const Table& table, const std::string& rows, uint64_t hidden_by) {
    replicas_.catch_up(table.name);
    // Rows that are deleted here count too, as another replica may not have deleted them yet.
    const auto found = client_.run(fmt::format("SELECT swept_through {} LIMIT 1", rows), {{"apply_deleted_mask", "0"}});
    if (found.empty()) return false;
    if (parse_uint64(found.front().at(0)) < hidden_by)
        client_.run(schema_.set_swept_through(table, hidden_by), {{"alter_sync", "2"}});
    return true;
}

void Sweeper::delete_rows(const Table& table, std::span<const Mark> marks) {
    const std::string rows = fmt::format("FROM {} WHERE {}", schema_.data(table.name), is_marked(table, marks));
    if (begin_deletion(table, rows, std::ranges::max(marks, {}, &Mark::sequence).sequence))
        client_.run("DELETE " + rows, once_rows_are_gone);
}

void Sweeper::delete_rows(const Table& table, const Cutoff& cutoff) {
    const std::string rows = fmt::format("FROM {} WHERE attempt <= {} AND {}", schema_.data(table.name),
                                         cutoff.last_attempt, in_range(table, cutoff.range));
    if (!begin_deletion(table, rows, cutoff.sequence)) return;
    purge_.drop_parts(table, cutoff);
    client_.run("DELETE " + rows, once_rows_are_gone);
    purge_.compact(table);
}

void Sweeper::delete_all(std::span<const Mark> marks, std::span<const Cutoff> cutoffs) {
    // Rows would show again in any table that was left out, and another process may have added some.
    const std::vector<Table> tables = client_.retries().run([&] { return schema_.data_tables(client_); });
    for (const auto& [table, cutoff] : std::views::cartesian_product(tables, cutoffs)) {
        if (cutoff.kind == Cutoff::Kind::rows && cutoff.subject == subject_of(table.name))
            client_.retries().run([&] { delete_rows(table, cutoff); });
    }
    for (const auto& [table, some] : std::views::cartesian_product(tables, std::views::chunk(marks, marks_a_statement)))
        client_.retries().run([&] { delete_rows(table, some); });
    for (const auto some : std::views::chunk(cutoffs, cutoffs_a_statement)) {
        client_.retries().run([&] { purge_.settle_chunk_rows(some); });
        progress_.expire(some);
    }
}

void Sweeper::sweep() {
    const std::unique_lock lock(sweeping_, std::try_to_lock);
    if (!lock || steady_seconds() < postponed_until_) return;
    const Head head = client_.retries().run([&] { return ledger_.head(); });
    const auto may_be_read = [until = sweepable_until(head)](const auto& hidden) { return hidden.seen_at > until; };
    std::vector<Mark> marks = head.superseded;
    std::vector<Cutoff> cutoffs = head.cutoffs;
    left_by_last_sweep_ = std::erase_if(marks, may_be_read);
    if (std::erase_if(cutoffs, may_be_read) > 0)
        log::info("older queries may still read what has expired in {}, so a later sweep or start frees its room",
                  schema_.name());
    std::ranges::copy_if(head.open, std::back_inserter(marks),
                         [&](const Mark& mark) { return head.age_seconds(mark.attempt) > 3 * attempt_seconds; });
    if (marks.empty() && cutoffs.empty()) return;
    try {
        delete_all(marks, cutoffs);
    } catch (const Refusal& refusal) {
        if (refusal.code != Refusal::unfinished) throw;
        postponed_until_ = steady_seconds() + postponement_seconds;
        return log::warning("replaced rows stay hidden until every replica can delete them: {}", refusal.what());
    }
    // A query that is just starting may have taken its parts before the deletion, and not yet have read the marks.
    sleep_seconds(pause_seconds, client_.retries().stop());
    const auto is_done = [&](const Mark& mark) {
        return std::ranges::any_of(
            marks, [&](const Mark& swept) { return swept.attempt == mark.attempt && swept.range == mark.range; });
    };
    const auto is_purged = [&](const Cutoff& cutoff) {
        return std::ranges::any_of(cutoffs, std::bind_front(&Cutoff::is, &cutoff));
    };
    ledger_.update([&](Entry& entry) {
        Head& next = entry.head;
        return std::erase_if(next.open, is_done) + std::erase_if(next.superseded, is_done) +
                   std::erase_if(next.cutoffs, is_purged) >
               0;
    });
}

}  // namespace chainkeep::clickhouse
