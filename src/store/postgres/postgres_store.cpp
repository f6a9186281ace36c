#include "store/postgres/postgres_store.hpp"

#include "store/expiry.hpp"
#include "store/linux.hpp"
#include "store/postgres/copy_format.hpp"
#include "store/postgres/indexes.hpp"
#include "store/postgres/leases.hpp"
#include "store/postgres/pruning.hpp"
#include "store/upgrade.hpp"

namespace chainkeep {
namespace {

using postgres::begin_transaction;
using postgres::Connection;

Stage stage_that_fills(const LoaderInfo& loader, const Table* table) {
    return loader.is_raw(table) ? Stage::load : Stage::transform;
}

postgres::Outlook outlook_of(const Table* table, const Replace& replace, const Coverage& coverage) {
    const LoaderInfo& loader = *replace.loader;
    // A store that has later blocks is likely in use, and a search by hash would have to scan what has no index.
    const bool is_backfill = replace.part_of.end != no_end &&
                             coverage.end_of(loader.name, stage_that_fills(loader, table)) <= replace.part_of.end;
    return {coverage.planned(loader.name, Status::pending).size(), is_backfill ? replace.part_of : Range{}};
}

/// What has failed is not waited for.
RangeSet still_to_come(const postgres::DeferredIndex& index, const LoaderInfo& loader, const Coverage& coverage) {
    const Stage stage = stage_that_fills(loader, index.table);
    RangeSet rest(index.range);
    rest.remove(coverage.where(loader.name, [&](const Run& run) {
        return run.stage == stage || run.status == Status::failed || run.status == Status::unavailable;
    }));
    rest.remove(coverage.unwanted(loader.name));
    return rest;
}

class PostgresStore : public Store, private Upgradable {
  public:
    PostgresStore(const StoreOptions& options, Layer layer)
        : stop_(options.stop),
          patience_seconds_(std::min(options.retry_seconds, 30.0)),
          layer_(layer),
          pool_(options),
          schema_(schema_name(options, layer)) {}

    Layer layer() const override { return layer_; }
    std::string location() const override { return fmt::format("{} (schema {})", pool_.label(), schema_.name()); }

    std::vector<Setting> settings() override {
        std::vector<Setting> found;
        read_if_created([&](Connection& connection) { found = state(connection).settings(); });
        return found;
    }

    void replace_whole(std::span<const Rows> tables) override {
        pool_.with([&](Connection& connection) {
            connection.run(begin_transaction());
            state(connection).lock();
            for (const Rows& rows : tables) {
                connection.run("DELETE FROM " + schema_.qualified(rows.table->name));
                schema_.insert(connection, rows);
            }
            connection.run("COMMIT");
        });
    }

    void visit_spans(const LoaderInfo& loader, Range range, const SpanVisitor& visit) override {
        const uint64_t grid = chunk_size();
        for (const Stage stage : stages) {
            const RowVisitor parse = [&](const StoredRow& row) { visit(state_tables(layer_).read_span(stage, row)); };
            ResumedVisitor resumed(parse);
            pool_.with([&](Connection& connection) {
                state(connection, grid).select_spans(loader, stage, range, resumed.from_the_start());
            });
        }
    }

    std::unique_ptr<Claim> claim(std::string_view loader, Range range) override {
        return leases().claim(loader, range);
    }

    std::unique_ptr<Claim> post_notice(std::string_view text) override { return leases().post_notice(text); }

    std::vector<std::string> notices() override {
        std::vector<std::string> found;
        read_if_created([&](Connection& connection) { found = live_notices(connection, schema_); });
        return found;
    }

    std::vector<uint64_t> sizes_in_bytes(const Tables& tables) override {
        std::vector<uint64_t> found(tables.size());
        read_if_created([&](Connection& connection) { found = schema_.sizes_in_bytes(connection, tables); });
        return found;
    }

    Claims claims(std::string_view loader) override {
        Claims found;
        pool_.with([&](Connection& connection) { found = leased_ranges(connection, schema_, loader); });
        return found;
    }

    std::unique_ptr<Draft> draft() override { return std::make_unique<Spooled>(*this); }

    /// Builds the indexes that backfills have put off, ours or those of a process that was killed.
    void pack(const LoaderInfo& loader, Range /*range*/, Packing why, const std::stop_token& stop) override {
        // One worker sees to it, and the others go on storing.
        const std::unique_lock lock(packing_, std::try_to_lock);
        const bool is_now = why.when == Packing::When::now;
        if (!lock && !is_now) return;
        const bool is_between_pieces = why.rows == Packing::Rows::history && !is_now;
        std::vector<postgres::DeferredIndex> due;
        pool_.with([&](Connection& connection) {
            due = postgres::deferred_indexes(connection, schema_, loader.tables());
            if (due.empty()) return;
            const Coverage coverage = state(connection).coverage();
            const RangeSet at_work =
                is_between_pieces ? RangeSet(all_positions) : leased_ranges(connection, schema_, loader.name).live;
            std::erase_if(due, [&](const postgres::DeferredIndex& index) {
                return !still_to_come(index, loader, coverage).clip(at_work).empty();
            });
        });
        postgres::build_deferred(pool_, schema_, due, stop);
    }

    void check_writable(const Tables& /*tables*/) override {
        pool_.with([&](Connection& connection) { schema_.check_rights(connection, location()); });
    }

    void find(const Table& table, const Search& search, const RowVisitor& visit) override {
        ResumedVisitor resumed(visit);
        read_if_created(
            [&](Connection& connection) { state(connection).find(table, search, resumed.from_the_start()); });
    }

    void create(const Tables& tables, const std::vector<Setting>& settings) override {
        const StateTables& own = state_tables(layer_);
        Tables all = tables;
        all.append_range(own.all());
        pool_.with([&](Connection& connection) {
            connection.run(begin_transaction() + schema_.lock("ddl"));
            schema_.create_missing(connection, all, location());
            schema_.insert(connection,
                           own.store_info.rows_of(missing_settings(state(connection).settings(), settings)));
            connection.run("COMMIT");
        });
        drop_expired();
    }

    Upgradable& upgradable() override { return *this; }

  private:
    const std::stop_token& stop() const override { return stop_; }

    void add_tables(const Tables& tables) override { create(tables, {}); }

    bool has_live_claims() override {
        bool found = false;
        pool_.with([&](Connection& connection) {
            found = !connection
                         .run(fmt::format("SELECT FROM {} WHERE expires_at > now() AND NOT isempty(positions)",
                                          schema_.leases()))
                         .empty();
        });
        return found;
    }

    void change_settings(const std::function<void(SettingMap&)>& change) override {
        const TableOf<Setting>& table = state_tables(layer_).store_info;
        pool_.with([&](Connection& connection) {
            connection.run(fmt::format("{}{}; {}", begin_transaction(), schema_.lock("ddl"), schema_.lock("state")));
            const std::vector<Setting> changed = changed_settings(state(connection).settings(), change);
            connection.run("DELETE FROM " + schema_.qualified(table.name));
            schema_.insert(connection, table.rows_of(changed));
            connection.run("COMMIT");
        });
    }

    void lock_out_format_1() override {
        pool_.with([&](Connection& connection) {
            connection.run(begin_transaction() + schema_.lock("ddl"));
            schema_.lock_out_format_1(connection);
            connection.run("COMMIT");
        });
    }

    void redefine(const Tables& tables) override {
        pool_.with([&](Connection& connection) { schema_.allow_nulls(connection, tables); });
    }

    /// Rows wait in temporary files, so that the transaction waits for no node, and can be sent again.
    class Spooled : public Draft {
      public:
        explicit Spooled(PostgresStore& store) : store_(store) {}

        void add(const Rows& rows) override {
            if (rows.count == 0) return;
            if (!spools_.contains(rows.table)) spools_.emplace(rows.table, os::File::temporary());
            spools_.at(rows.table).append(postgres::to_copy_tuples(rows));
        }

        /// If an earlier try did land unseen, the next finds its basis changed, and the engine finds the work done.
        void commit(const Commit& commit) override {
            const uint64_t grid = store_.chunk_size();
            const auto transact = [&](Connection& connection) { store_.transact(connection, commit, spools_, grid); };
            constexpr int most_tries = 3;
            for (int tries = 1;; ++tries) {
                try {
                    store_.pool_.with(transact);
                    break;
                } catch (const postgres::Overtaken&) {
                    if (tries == most_tries) throw;
                    store_.partitions_.forget();
                }
            }
            if (!expiry_steps(commit).empty()) store_.drop_expired();
        }

      private:
        PostgresStore& store_;
        std::map<const Table*, os::File> spools_;
    };

    postgres::Leases& leases() {
        std::call_once(leasing_, [&] { leases_.emplace(pool_, schema_); });
        return *leases_;
    }

    postgres::State state(Connection& connection, uint64_t grid = 1) const {
        return {connection, schema_, layer_, grid};
    }

    void drop_expired() {
        pool_.with([&](Connection& connection) { postgres::drop_expired(connection, schema_, layer_); });
    }

    void read_if_created(const std::function<void(Connection&)>& read) {
        pool_.with([&](Connection& connection) {
            if (!created_) created_ = schema_.comments(connection)["store_info"].starts_with(ownership_mark);
            if (created_) read(connection);
        });
    }

    std::string deletion(const Tables& tables, Range range) const {
        std::string sql;
        for (const Table* table : tables) {
            sql += fmt::format("DELETE FROM {} WHERE {};", schema_.qualified(table->name),
                               postgres::in_range(table->key.front(), range));
        }
        return sql;
    }

    void transact(Connection& connection, const Commit& commit, const std::map<const Table*, os::File>& spools,
                  uint64_t grid) {
        const Replace* replace = commit.replacement();
        postgres::State stored = state(connection, grid);
        for (const auto& [table, spool] : spools) {
            partitions_.add(connection, *table, replace->written(), grid,
                            [&] { return outlook_of(table, *replace, stored.coverage()); });
        }
        connection.run(begin_transaction() + (replace != nullptr ? deletion(replace->tables(), replace->range) : ""));
        for (const auto& [table, spool] : spools) {
            connection.copy(schema_.copy_target(*table), [&](const auto& put) {
                std::string buffer(256 << 10, '\0');
                for (uint64_t sent = 0, size = spool.size(); sent < size; sent += buffer.size())
                    put({buffer.data(), spool.read_at(sent, buffer)});
            });
        }
        postgres::Pruning pruning(connection, schema_, stored, commit);
        pruning.prepare(patience_seconds_, stop_);
        // Only this last part excludes other commits.
        stored.lock();
        const Bookkeeping books = book(commit, stored, grid);
        for (const Clear& clear : books.cleared) {
            if (clear.why == Clear::Why::stale) connection.run(deletion(clear.tables(), clear.range));
        }
        pruning.finish(books);
        stored.record(books);
        connection.run("COMMIT");
    }

    std::stop_token stop_;
    /// How long a prune waits for readers to leave.
    double patience_seconds_;
    Layer layer_;
    postgres::Pool pool_;
    postgres::Schema schema_;
    postgres::Partitions partitions_{schema_};
    std::mutex packing_;
    std::atomic<bool> created_ = false;
    std::once_flag leasing_;
    std::optional<postgres::Leases> leases_;
};

}  // namespace

std::unique_ptr<Store> open_postgres_store(const StoreOptions& options, Layer layer) {
    return std::make_unique<PostgresStore>(options, layer);
}

}  // namespace chainkeep
