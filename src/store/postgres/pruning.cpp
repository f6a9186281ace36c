#include "store/postgres/pruning.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/log.hpp"
#include "base/stop.hpp"
#include "store/expiry.hpp"

namespace chainkeep::postgres {
namespace {

const std::string expired_mark = fmt::format("{}It has expired, and is about to be dropped.", ownership_mark);

/// Runs statements within a transaction. If they time out on a lock, it undoes them and gives false.
bool try_to(Connection& connection, const std::string& sql) {
    try {
        connection.run(fmt::format(
            "SAVEPOINT trying; SET LOCAL lock_timeout = '3s'; {}; SET LOCAL lock_timeout TO DEFAULT; RELEASE trying",
            sql));
        return true;
    } catch (const Retryable&) {
        connection.run("ROLLBACK TO trying; RELEASE trying");
        return false;
    }
}

/// It holds up no reader or writer, and the server ends an autovacuum that is in its way for a second.
std::string lock_out_vacuum(const std::vector<std::string>& partitions) {
    return fmt::format("LOCK TABLE {} IN SHARE UPDATE EXCLUSIVE MODE", fmt::join(partitions, ", "));
}

/// A detached partition is gone from older snapshots too, so no transaction that has read any table may be left. Later
/// readers queue up behind this, so it gives up before the server would look for a deadlock among them. The order is
/// that of a commit's own locks.
std::string lock_out_readers(Connection& connection, const Schema& schema, Layer layer) {
    std::vector<std::string> last{connection.literal(schema.lock("state"))};
    last.append_range(state_tables(layer).all() | std::views::transform([&](const Table* table) {
                          return connection.literal("LOCK TABLE " + schema.qualified(table->name));
                      }));
    return fmt::format(
        "DO $$ DECLARE deadline timestamptz := clock_timestamp() + interval '900 ms'; step text; BEGIN "
        "FOREACH step IN ARRAY ARRAY(SELECT format('LOCK TABLE ONLY %s', oid::regclass) FROM pg_class WHERE "
        R"(relnamespace = '"{}"'::regnamespace AND relkind = 'p' AND starts_with(obj_description(oid, 'pg_class'), '{}') )"
        "ORDER BY oid) || ARRAY[{}] LOOP "
        "PERFORM set_config('lock_timeout', greatest(1, 1000 * extract(epoch FROM deadline - "
        "clock_timestamp()))::int::text, true); "
        "EXECUTE step; END LOOP; END $$",
        schema.name(), ownership_mark, fmt::join(last, ", "));
}

/// It gives up its name, which a later start below the floor may need.
void detach(Connection& connection, const std::string& parent, const Partition& partition) {
    connection.run(fmt::format("ALTER TABLE {0} DETACH PARTITION {1}; ALTER TABLE {1} RENAME TO chainkeep_expired_{2}",
                               parent, partition.name, partition.oid));
}

struct Marked {
    Partition partition;
    /// Empty once it is detached.
    std::string parent;
};

std::vector<Marked> marked_partitions(Connection& connection, const Schema& schema) {
    const auto rows = connection.run(fmt::format(
        "SELECT c.oid, c.oid::regclass, inhparent::regclass FROM pg_description JOIN pg_class c ON c.oid = objoid AND "
        "classoid = 'pg_class'::regclass AND objsubid = 0 LEFT JOIN pg_inherits ON inhrelid = c.oid "
        R"(WHERE description = '{}' AND relnamespace = to_regnamespace('"{}"'))",
        expired_mark, schema.name()));
    std::vector<Marked> found;
    found.reserve(rows.size());
    for (const auto& row : rows) found.push_back({{row.at(0), row.at(1)}, row.at(2)});
    return found;
}

/// A later start may have stored rows in a marked partition, which then loses its mark.
void detach_empty(Connection& connection, const Schema& schema, Layer layer) {
    if (!try_to(connection, schema.lock("pruning"))) return;
    std::vector<Marked> marked = marked_partitions(connection, schema);
    const auto has_rows = [&](const Marked& one) {
        return !connection
                    .run(fmt::format("SELECT FROM (SELECT * FROM {} ORDER BY 1 LIMIT 1) first", one.partition.name))
                    .empty();
    };
    std::erase_if(marked, [](const Marked& one) { return one.parent.empty(); });
    const auto names = marked | std::views::transform([](const Marked& one) { return one.partition.name; });
    if (marked.empty() || !try_to(connection, lock_out_vacuum({std::from_range, names}))) return;
    // The first look steps over the deleted rows, so that the second, for which readers wait, need not.
    std::ranges::for_each(marked, has_rows);
    if (!try_to(connection, lock_out_readers(connection, schema, layer))) return;
    for (const Marked& one : marked) {
        if (has_rows(one)) {
            connection.run(fmt::format("COMMENT ON TABLE {} IS NULL", one.partition.name));
        } else {
            detach(connection, one.parent, one.partition);
        }
    }
}

}  // namespace

bool Pruning::Target::detaches(const Partition& partition) const {
    return 2 * partition.range.clip(step.range).size() > partition.range.size();
}

Pruning::Pruning(Connection& connection, const Schema& schema, State& state, const Commit& commit)
    : connection_(connection), schema_(schema), state_(state), steps_(expiry_steps(commit)) {
    for (const Clear& step : steps_) {
        for (const Table* table : step.tables()) targets_.push_back({step, table});
    }
}

void Pruning::delete_rows(const Target& target, Range range) const {
    connection_.run(fmt::format("DELETE FROM {} WHERE {}", schema_.qualified(target.table->name),
                                in_range(target.table->key.front(), range)));
}

void Pruning::prepare(double patience_seconds, const std::stop_token& stop) {
    if (targets_.empty()) return;
    connection_.run(schema_.lock("pruning"));
    last_change_ = state_.last_change();
    for (const Clear& step : steps_) state_.expire_whole_chunks(step);
    std::vector<std::string> spent;
    bool detaches = false;
    for (Target& target : targets_) {
        target.spent = partitions_of(connection_, schema_, *target.table);
        std::erase_if(target.spent, [&](const Partition& one) { return one.range.end > target.step.range.end; });
        RangeSet deleted(target.step.range);
        for (const Partition& partition : target.spent) {
            spent.push_back(partition.name);
            if (target.detaches(partition)) deleted.remove(partition.range);
        }
        detaches |= deleted.size() < target.step.range.size();
        for (const Range range : deleted.ranges()) delete_rows(target, range);
    }
    if (spent.empty()) return;
    const std::string locks = fmt::format("{}; {}", lock_out_vacuum(spent),
                                          detaches ? lock_out_readers(connection_, schema_, state_.layer()) : "");
    for (const double deadline = steady_seconds() + patience_seconds; !try_to(connection_, locks);
         sleep_seconds(1, stop)) {
        if (steady_seconds() > deadline)
            throw GaveUp(
                "a long query or transaction is using the schema {}, so nothing was pruned; try again once it has "
                "ended",
                schema_.name());
    }
}

void Pruning::finish(const Bookkeeping& books) const {
    if (targets_.empty()) return;
    const StateTables& tables = state_tables(state_.layer());
    std::vector<Change> meanwhile;
    state_.scan(tables.changes, {last_change_ + 1, no_end},
                [&](const StoredRow& row) { meanwhile.push_back(tables.read_change(row)); });
    for (const Target& target : targets_) finish(target, books.coverage, meanwhile);
}

void Pruning::finish(const Target& target, const Coverage& left, const std::vector<Change>& meanwhile) const {
    const LoaderInfo& loader = *target.step.loader;
    const RangeSet with_rows = left.where(loader.name, [&](const Run& run) {
        return run.completed(Stage::load) && (run.scope.raw || !loader.is_raw(target.table));
    });
    bool has_more = std::ranges::any_of(meanwhile, [&](const Change& change) {
        return change.loader == loader.name && change.range.overlaps(target.step.range);
    });
    for (const Partition& partition : target.spent) {
        // A run with an earlier start has stored these since the step was planned.
        if (!with_rows.clip(partition.range).empty()) {
            has_more = true;
            continue;
        }
        connection_.run(fmt::format("COMMENT ON TABLE {} IS '{}'", partition.name, expired_mark));
        if (target.detaches(partition)) detach(connection_, schema_.qualified(target.table->name), partition);
    }
    if (has_more) delete_rows(target, target.step.range);
}

void drop_expired(Connection& connection, const Schema& schema, Layer layer) {
    std::vector<Marked> marked = marked_partitions(connection, schema);
    if (std::ranges::any_of(marked, [](const Marked& one) { return !one.parent.empty(); })) {
        connection.run(begin_transaction());
        detach_empty(connection, schema, layer);
        connection.run("COMMIT");
        marked = marked_partitions(connection, schema);
    }
    if (marked.empty()) return;
    for (const Marked& one : marked) {
        // Another process may have dropped it, and a user's view or query may hold on to it.
        if (one.parent.empty()) {
            connection.run(fmt::format(
                "DO $$ BEGIN SET LOCAL lock_timeout = '3s'; DROP TABLE IF EXISTS {}; EXCEPTION WHEN lock_not_available "
                "OR dependent_objects_still_exist OR insufficient_privilege THEN NULL; END $$",
                one.partition.name));
        }
    }
    const size_t left = marked_partitions(connection, schema).size();
    if (left > 0)
        log::info("{} expired partitions of the schema {} are in use, and are left to a later prune or start", left,
                  schema.name());
}

}  // namespace chainkeep::postgres
