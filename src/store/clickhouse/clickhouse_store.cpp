#include "store/clickhouse/clickhouse_store.hpp"

#include <fmt/ranges.h>

#include "store/clickhouse/attempts.hpp"
#include "store/clickhouse/leases.hpp"
#include "store/clickhouse/progress_table.hpp"
#include "store/clickhouse/space.hpp"
#include "store/clickhouse/sweeper.hpp"
#include "store/expiry.hpp"
#include "store/upgrade.hpp"

namespace chainkeep {
namespace {

using clickhouse::Entry;
using Removal = clickhouse::Attempts::Removal;

StoreOptions with_database(StoreOptions options, const std::string& from_url) {
    if (options.consensus_schema.empty()) options.consensus_schema = from_url;
    return options;
}

/// The rows that are hidden attempt by attempt. A cutoff hides those that expire.
std::vector<Removal> removals_of(const Commit& commit, const Bookkeeping& books) {
    std::vector<Removal> removals;
    if (const Replace* replace = commit.replacement())
        removals.push_back({replace->tables(), replace->range, !replace->basis.empty()});
    for (const Clear& clear : books.cleared) {
        if (clear.why == Clear::Why::stale) removals.push_back({clear.tables(), clear.range});
    }
    return removals;
}

class ClickHouseStore : public Store, private Upgradable {
  public:
    ClickHouseStore(const StoreOptions& options, Layer layer)
        : stop_(options.stop),
          client_(options, clickhouse::Client::Role::store),
          schema_(schema_name(with_database(options, client_.database()), layer), layer) {}

    Layer layer() const override { return schema_.layer(); }
    std::string location() const override { return fmt::format("{} (database {})", client_.label(), schema_.name()); }

    std::vector<Setting> settings() override {
        return is_created() ? retry([&] { return ledger_.settings(); }) : std::vector<Setting>();
    }

    /// The state tables come from the ledger itself, as users' `transformer_progress` is a copy.
    void read_whole(const Table& table, const RowVisitor& visit) override {
        if (!std::ranges::contains(state_tables(layer()).all(), &table)) return find(table, {}, visit);
        ResumedVisitor resumed(visit);
        if (is_created())
            retry([&] { ledger_.select(table, "ORDER BY text_key, number_key", resumed.from_the_start()); });
    }

    void replace_whole(std::span<const Rows> tables) override {
        Removal old_rows{.range = {0, 1}};
        Spooled spooled(*this);
        for (const Rows& rows : tables) {
            old_rows.tables.push_back(rows.table);
            spooled.add(rows);
        }
        attempts_.replace(nullptr, old_rows.range, spooled.spools,
                          [&](Entry& /*unchanged*/) { return std::vector{old_rows}; });
    }

    void visit_spans(const LoaderInfo& loader, Range range, const SpanVisitor& visit) override {
        const uint64_t grid = loader.chunk_size(chunk_size());
        for (const Stage stage : stages) {
            const RowVisitor parse = [&](const StoredRow& row) { visit(state_tables(layer()).read_span(stage, row)); };
            ResumedVisitor resumed(parse);
            retry([&] { ledger_.select_spans(loader.name, stage, range, grid, resumed.from_the_start()); });
        }
    }

    std::unique_ptr<Claim> claim(std::string_view loader, Range range) override {
        return leases().claim(loader, range);
    }

    std::unique_ptr<Claim> post_notice(std::string_view text) override { return leases().post_notice(text); }

    std::vector<std::string> notices() override {
        return is_created() ? live_notices(client_, schema_) : std::vector<std::string>();
    }

    std::vector<uint64_t> sizes_in_bytes(const Tables& tables) override {
        if (!is_created()) return std::vector<uint64_t>(tables.size());
        return retry([&] { return clickhouse::sizes_in_bytes(client_, schema_, tables); });
    }

    std::optional<uint64_t> free_bytes() override {
        return retry([&] { return clickhouse::free_bytes(client_); });
    }

    Claims claims(std::string_view loader) override {
        Claims found{.expired = expired_leases(client_, schema_, loader)};
        for (const auto& [id, range] : live_leases(client_, schema_, loader, all_positions)) found.live.add(range);
        return found;
    }

    Requests requests() override { return progress_.requests(); }

    void check_writable(const Tables& /*tables*/) override {
        retry([&] { schema_.check_rights(client_, location()); });
    }

    std::unique_ptr<Draft> draft() override { return std::make_unique<Spooled>(*this); }

    /// Each insert makes a part that the server must merge.
    double seconds_between_commits() const override { return 2; }

    void pack(const LoaderInfo& /*loader*/, Range /*range*/, Packing why, const std::stop_token& /*stop*/) override {
        if (why.when == Packing::When::now) sweeper_.sweep();
    }

    void find(const Table& table, const Search& search, const RowVisitor& visit) override {
        if (!is_created()) return;
        const bool is_copy = table.name == state_tables(layer()).transformer_progress.name;
        const std::string sql =
            fmt::format("SELECT {} FROM {} {} {}", clickhouse::readable_columns(table), schema_.view(table.name),
                        is_copy ? "FINAL" : "", clickhouse::clauses_of(table, search));
        ResumedVisitor resumed(visit);
        retry([&] { client_.select(sql, table, resumed.from_the_start()); });
    }

    void create(const Tables& tables, const std::vector<Setting>& settings) override {
        retry([&] { schema_.create_missing(client_, replicas_, tables, location()); });
        if (!deduplicates_) retry([&] { ledger_.check_deduplication(); });
        deduplicates_ = true;
        std::vector<clickhouse::Cutoff> unswept;
        ledger_.update([&](Entry& entry) {
            unswept = entry.head.cutoffs;
            const auto missing = missing_settings(ledger_.settings(), settings);
            entry.put(state_tables(layer()).store_info.rows_of(missing));
            return !missing.empty();
        });
        progress_.catch_up();
        if (!unswept.empty()) free_expired(unswept);
    }

    Upgradable& upgradable() override { return *this; }

  private:
    const std::stop_token& stop() const override { return stop_; }

    void add_tables(const Tables& tables) override { create(tables, {}); }

    bool has_live_claims() override { return has_live_leases(client_, schema_); }

    void change_settings(const std::function<void(SettingMap&)>& change) override {
        const TableOf<Setting>& table = state_tables(layer()).store_info;
        ledger_.update([&](Entry& entry) {
            const std::vector<Setting> before = ledger_.settings();
            std::vector<Setting> changed = changed_settings(before, change);
            const std::vector<Setting> dropped = missing_settings(changed, before);
            std::erase_if(changed, [&](const Setting& setting) { return std::ranges::contains(before, setting); });
            entry.put(table.rows_of(changed));
            entry.erase(table.rows_of(dropped));
            return !changed.empty() || !dropped.empty();
        });
    }

    void lock_out_format_1() override {
        retry([&] { schema_.lock_out_format_1(client_); });
    }

    void redefine(const Tables& tables) override {
        retry([&] { schema_.redefine(client_, replicas_, tables); });
    }

    class Spooled : public Draft {
      public:
        explicit Spooled(ClickHouseStore& store) : store_(store) {}

        void add(const Rows& rows) override {
            if (rows.count > 0) spools.try_emplace(rows.table, *rows.table, store_.schema_).first->second.add(rows);
        }

        void commit(const Commit& commit) override { store_.land(commit, spools); }

        clickhouse::Spools spools;

      private:
        ClickHouseStore& store_;
    };

    void land(const Commit& commit, clickhouse::Spools& spools) {
        Tables expiring;
        for (const Clear& step : expiry_steps(commit)) expiring.append_range(step.tables());
        if (!expiring.empty()) retry([&] { schema_.teach_cutoffs(client_, replicas_, expiring); });

        // Of the last entry that was offered.
        Bookkeeping books;
        std::vector<clickhouse::Cutoff> cutoffs;
        const uint64_t grid = chunk_size();
        const auto record = [&](Entry& entry, Bookkeeping next) {
            books = std::move(next);
            entry.record(books, state_tables(layer()), grid);
            cutoffs = entry.head.cutoffs;
            progress_.withdraw(books, entry.head.now_microseconds);
            return removals_of(commit, books);
        };
        if (const Replace* replace = commit.replacement()) {
            attempts_.replace(replace->loader, replace->written(), spools,
                              [&](Entry& entry) { return record(entry, book(commit, *this, grid)); });
        } else {
            attempts_.remove([&](Entry& entry) -> std::optional<std::vector<Removal>> {
                check_format(entry.head.format);
                Bookkeeping next = book(commit, *this, grid);
                if (next.changes_nothing()) return std::nullopt;
                return record(entry, std::move(next));
            });
        }
        progress_.publish(commit, books);
        if (!expiring.empty()) return free_expired(cutoffs);
        if (sweeper_.is_due(attempts_.superseded())) sweeper_.sweep();
    }

    /// A sweep may have to wait for older queries, and users' `transformer_progress` should not.
    void free_expired(std::span<const clickhouse::Cutoff> cutoffs) {
        progress_.expire(cutoffs);
        sweeper_.sweep();
    }

    template <class Work>
    std::invoke_result_t<Work> retry(Work work) {
        return client_.retries().run(work);
    }

    clickhouse::Leases& leases() {
        std::call_once(leasing_, [&] { leases_.emplace(client_, schema_); });
        return *leases_;
    }

    bool is_created() {
        if (created_) return true;
        retry([&] { client_.check_version(); });
        return created_ = retry([&] { return schema_.has_ledger(client_); });
    }

    std::stop_token stop_;
    clickhouse::Client client_;
    clickhouse::Schema schema_;
    clickhouse::Replicas replicas_{client_, schema_.name() + "_data"};
    clickhouse::Ledger ledger_{client_, schema_, replicas_};
    clickhouse::Attempts attempts_{client_, schema_, ledger_, replicas_};
    clickhouse::ProgressTable progress_{client_, schema_};
    clickhouse::Sweeper sweeper_{client_, schema_, ledger_, replicas_, progress_};

    std::atomic<bool> created_ = false;
    std::atomic<bool> deduplicates_ = false;
    std::once_flag leasing_;
    std::optional<clickhouse::Leases> leases_;
};

}  // namespace

std::unique_ptr<Store> open_clickhouse_store(const StoreOptions& options, Layer layer) {
    return std::make_unique<ClickHouseStore>(options, layer);
}

}  // namespace chainkeep
