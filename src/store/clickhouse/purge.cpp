#include "store/clickhouse/purge.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/log.hpp"
#include "codec/number.hpp"

namespace chainkeep::clickhouse {

std::vector<std::vector<std::string>> Purge::ask_of_parts(const Table& table, std::string_view columns,
                                                          std::string_view clauses) const {
    try {
        return client_.run(
            fmt::format("SELECT {} FROM system.parts WHERE database = '{}_data' AND table = {} AND active {}", columns,
                        schema_.name(), literal(table.name), clauses));
    } catch (const Refusal& refusal) {
        if (refusal.code != Refusal::access_denied) throw;
        return {};
    }
}

void Purge::drop_parts(const Table& table, const Cutoff& cutoff) const {
    const std::string data = schema_.data(table.name);
    const auto last_month = client_.run(fmt::format("SELECT _partition_id FROM {} WHERE {} ORDER BY {} DESC LIMIT 1",
                                                    data, in_range(table, cutoff.range), position_of(table)),
                                        {{"apply_deleted_mask", "0"}});
    if (last_month.empty()) return;
    const std::string month = literal(last_month.front().at(0));
    const auto parts = ask_of_parts(table, "name", "AND partition_id <= " + month);
    if (parts.empty()) return;

    // The ledger is read after the parts, so it knows of every attempt that has rows in them.
    replicas_.catch_up("ledger");
    const std::vector<Cutoff> present = ledger_.head().cutoffs;
    const auto same = std::ranges::find_if(present, std::bind_front(&Cutoff::is, &cutoff));
    if (same == present.end()) return;
    const auto needed = client_.run(fmt::format(
        "SELECT DISTINCT _part FROM {} WHERE _partition_id <= {} AND (NOT ({}){})", data, month,
        in_range(table, cutoff.range), same->is_refilled ? fmt::format(" OR attempt > {}", cutoff.last_attempt) : ""));
    for (const auto& part : parts) {
        if (std::ranges::contains(needed, part)) continue;
        try {
            client_.run(fmt::format("ALTER TABLE {} DROP PART {}", data, literal(part.at(0))), {{"alter_sync", "2"}});
        } catch (const Refusal& refusal) {
            // It has been merged, or is over the server's limit for a drop. Its rows are then deleted.
            if (refusal.code == Refusal::unfinished) throw;
            log::write(log::Level::debug, refusal.what());
        }
    }
}

void Purge::compact(const Table& table) const {
    const std::string data = schema_.data(table.name);
    for (const auto& row :
         ask_of_parts(table, "partition_id, sum(rows)", "GROUP BY partition_id HAVING max(has_lightweight_delete)")) {
        const std::string month = literal(row.at(0));
        const uint64_t shown = parse_uint64(
            client_.run(fmt::format("SELECT count() FROM {} WHERE _partition_id = {}", data, month)).at(0).at(0));
        // At a quarter, a follower writes three rows for each that expires.
        if (4 * shown <= 3 * parse_uint64(row.at(1)))
            client_.run(fmt::format("ALTER TABLE {} APPLY DELETED MASK IN PARTITION ID {}", data, month),
                        {{"mutations_sync", "0"}});
    }
}

void Purge::settle_chunk_rows(std::span<const Cutoff> cutoffs) const {
    const StateTables& state = state_tables(schema_.layer());
    std::vector<std::string> gone;
    std::vector<std::string> without_raw;
    for (const Cutoff& cutoff : cutoffs) {
        const auto rows_of = [&](const Table& table, std::string_view loader) {
            return fmt::format("(entry = '{}' AND {})", table.name, cutoff.hides_chunk(loader, "number_key"));
        };
        if (cutoff.kind == Cutoff::Kind::raw_kept) without_raw.push_back(rows_of(state.load_state, loader_of_load_row));
        if (cutoff.kind != Cutoff::Kind::chunks) continue;
        gone.insert(gone.end(), {rows_of(state.load_state, loader_of_load_row),
                                 rows_of(state.transformer_progress, loader_of_progress_row)});
    }
    replicas_.catch_up("ledger");
    if (!gone.empty())
        client_.run(fmt::format("DELETE FROM {} WHERE {}", schema_.ledger(), fmt::join(gone, " OR ")),
                    {{"lightweight_deletes_sync", "2"}});
    if (!without_raw.empty()) {
        client_.run(fmt::format("ALTER TABLE {} UPDATE raw_kept = false WHERE status = 'completed' AND ({})",
                                schema_.ledger(), fmt::join(without_raw, " OR ")),
                    {{"mutations_sync", "2"}});
    }
}

}  // namespace chainkeep::clickhouse
