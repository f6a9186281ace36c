#include "store/parquet/parquet_store.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "store/lease.hpp"
#include "store/parquet/draft.hpp"
#include "store/parquet/duckdb_views.hpp"
#include "store/parquet/file_search.hpp"
#include "store/parquet/merging.hpp"
#include "store/parquet/notices.hpp"
#include "store/parquet/state_files.hpp"
#include "store/state_tables.hpp"
#include "store/upgrade.hpp"

namespace chainkeep {
namespace {

/// A lock on the bytes of a file that stand for the range. The kernel frees it when its process dies.
struct ByteClaim : Claim {
    explicit ByteClaim(os::File locked) : file(std::move(locked)) {}

    os::File file;
};

void add_locked_bytes(const os::File& file, Range range, RangeSet& found) {
    const auto locked = range.empty() ? std::nullopt : file.find_locked_bytes(range);
    if (!locked) return;
    found.add(*locked);
    add_locked_bytes(file, {range.begin, locked->begin}, found);
    add_locked_bytes(file, {locked->end, range.end}, found);
}

class ParquetStore : public Store, private Upgradable {
  public:
    ParquetStore(const StoreOptions& options, Layer layer)
        : stop_(options.stop),
          root_(options.location),
          layer_(layer),
          merge_at_(options.merge_at),
          folder_(root_, layer) {}

    Layer layer() const override { return layer_; }
    std::string location() const override { return root_; }

    std::vector<Setting> settings() override {
        // It is looked at first, as a layer that is being created gets all its tables at once.
        const bool was_empty =
            !os::status(folder_.path_of({state_tables(layer_).store_info.name})) && os::list(folder_.path()).empty();
        std::vector<Setting> found;
        try {
            read_whole(state_tables(layer_).store_info,
                       [&](const StoredRow& row) { found.push_back(read_setting(row)); });
        } catch (const Unreadable& damage) {
            // Nothing else knows the network and the chunk size.
            throw Error("{}; restore it from a copy", damage.cause);
        }
        if (found.empty() && !was_empty) {
            throw Error("{} holds files that chainkeep did not write; choose another --store", folder_.path());
        }
        return found;
    }

    void scan(const Table& table, Range range, const RowVisitor& visit) override {
        folder_.visit_files(table.name, range, Order::ascending,
                            [&](const OpenFile& file, Range left) { read_parquet(file.file, table, left, visit); });
    }

    void read_whole(const Table& table, const RowVisitor& visit) override {
        visit_whole(folder_, table, [&](const os::File& file) { read_parquet(file, table, std::nullopt, visit); });
    }

    void replace_whole(std::span<const Rows> tables) override {
        Edit edit(folder_);
        check_format(format_in(settings()));
        for (const Rows& rows : tables) edit.write(rows, {});
        edit.publish();
    }

    void visit_spans(const LoaderInfo& loader, Range range, const SpanVisitor& visit) override {
        visit_span_pages(folder_, loader.name, loader.chunk_size(chunk_size()), range, visit);
    }

    std::unique_ptr<Claim> claim(std::string_view loader, Range range) override {
        os::File file = os::File::create(claims_path(loader));
        if (!file.try_lock_bytes(range) && !has_outlasted_a_lease(loader, range.begin)) return nullptr;
        const std::scoped_lock lock(mutex_);
        refused_since_.erase({std::string(loader), range.begin});
        return std::make_unique<ByteClaim>(std::move(file));
    }

    Claims claims(std::string_view loader) override {
        Claims found;
        if (const auto file = os::File::open_if_exists(claims_path(loader)))
            add_locked_bytes(*file, all_positions, found.live);
        return found;
    }

    std::unique_ptr<Claim> post_notice(std::string_view text) override {
        return post_notice_file(folder_.private_path(), text);
    }

    std::vector<std::string> notices() override { return read_notice_files(folder_.private_path()); }

    std::vector<uint64_t> sizes_in_bytes(const Tables& tables) override {
        const auto size_of = [&](const Table* table) { return folder_.list_of(table->name).size_in_bytes(); };
        return tables | std::views::transform(size_of) | std::ranges::to<std::vector>();
    }

    std::optional<uint64_t> free_bytes() override {
        for (auto path = std::filesystem::absolute(root_);; path = path.parent_path()) {
            std::error_code error;
            const uint64_t available = std::filesystem::space(path, error).available;
            if (!error) return available;
            if (error != std::errc::no_such_file_or_directory || !path.has_relative_path()) return std::nullopt;
        }
    }

    void check_writable(const Tables& tables) override { folder_.check_file_system(with_state_tables(tables)); }

    std::vector<std::string> lost_records(const Tables& tables) override {
        return unreadable_records(tables) | std::views::values | std::ranges::to<std::vector>();
    }

    void drop_lost_records(const Tables& tables) override {
        folder_.prepare(with_state_tables(tables));
        Edit edit(folder_);
        for (const auto& [file, cause] : unreadable_records(tables)) {
            const auto& [table, range] = file;

            range.empty() ? edit.write(Rows(*table), {}) : edit.remove({table->name, range});
        }
        edit.publish();
    }

    std::unique_ptr<Draft> draft() override { return parquet_draft(folder_, *this, cutting_); }

    void pack(const LoaderInfo& loader, Range range, Packing why, const std::stop_token& stop) override {
        std::unique_lock lock(mutex_);
        Merger& merger = mergers_.try_emplace(std::string(loader.name), folder_, *this, merge_at_).first->second;
        lock.unlock();
        merger.pack(loader, range, why, stop);
    }

    void find(const Table& table, const Search& search, const RowVisitor& visit) override {
        search_files(folder_, index_, table, search, visit);
    }

    void create(const Tables& tables, const std::vector<Setting>& settings) override {
        folder_.prepare(with_state_tables(tables));
        Edit edit(folder_);
        const StateTables& state = state_tables(layer_);
        std::vector<Setting> all = this->settings();
        const bool is_new_layer = all.empty();
        if (const auto missing = missing_settings(all, settings); !missing.empty()) {
            all.append_range(missing);
            std::ranges::sort(all);
            edit.write(state.store_info.rows_of(all), {});
        }
        for (const Table* table : with_state_tables(tables)) {
            if (table == &state.store_info || folder_.open({table->name})) continue;
            if (!is_new_layer) folder_.announce_table(table->name);
            edit.write(Rows(*table), {});
        }
        edit.publish();
        edit.lock().tidy();
        write_duckdb_views(root_, folder_.private_path());
    }

    Upgradable& upgradable() override { return *this; }

  private:
    static constexpr std::string_view claims_suffix = ".claims";

    const std::stop_token& stop() const override { return stop_; }

    void add_tables(const Tables& tables) override { create(tables, {}); }

    bool has_live_claims() override {
        return std::ranges::any_of(os::list(folder_.private_path()) | std::views::keys, [&](const std::string& name) {
            return name.ends_with(claims_suffix) &&
                   os::File::open(os::join(folder_.private_path(), name)).find_locked_bytes(all_positions);
        });
    }

    void change_settings(const std::function<void(SettingMap&)>& change) override {
        Edit edit(folder_);
        const std::vector<Setting> before = settings();
        const std::vector<Setting> after = changed_settings(before, change);
        if (after != before) edit.write(state_tables(layer_).store_info.rows_of(after), {});
        edit.publish();
    }

    void lock_out_format_1() override { Folder::Lock(folder_).lock_out_format_1(); }

    /// `create` keeps the views up to date, and each file says for itself which of its columns may be NULL.
    void redefine(const Tables& /*tables*/) override {
        Edit edit(folder_);
        name_logs_by_their_ids(edit);
        edit.publish();
    }

    Tables with_state_tables(Tables tables) const {
        tables.append_range(state_tables(layer_).all());
        return tables;
    }

    /// Why each cannot be read, of the files that hold no chain data: the state tables', and every base file.
    std::map<std::pair<const Table*, Range>, std::string> unreadable_records(const Tables& tables) {
        std::map<std::pair<const Table*, Range>, std::string> found;
        for (const Table* table : with_state_tables(tables)) {
            auto files = folder_.list_of(table->name).overlapping(table->by_position ? Range{} : all_positions).files;
            files.emplace_back();
            for (const ListedFile& listed : files) {
                try {
                    if (const auto file = folder_.open({table->name, listed.range}))
                        read_parquet(*file, *table, std::nullopt, [](const StoredRow& /*row*/) {});
                } catch (const Unreadable& damage) {
                    found[{table, listed.range}] = damage.cause;
                }
            }
        }
        return found;
    }

    std::string claims_path(std::string_view loader) const {
        return fmt::format("{}/{}{}", folder_.private_path(), loader, claims_suffix);
    }

    /// A process that is stopped keeps its locks, so a claim that has stood in the way for a lease's time is ignored.
    bool has_outlasted_a_lease(std::string_view loader, Position begin) {
        const std::scoped_lock lock(mutex_);
        const auto refused = refused_since_.try_emplace({std::string(loader), begin}, steady_seconds()).first;
        return steady_seconds() > refused->second + lease_seconds;
    }

    std::stop_token stop_;
    std::string root_;
    Layer layer_;
    uint64_t merge_at_;
    Folder folder_;
    std::mutex cutting_;
    FileIndex index_;
    std::mutex mutex_;
    std::map<std::string, Merger> mergers_;
    std::map<std::pair<std::string, Position>, double> refused_since_;
};

}  // namespace

std::unique_ptr<Store> open_parquet_store(const StoreOptions& options, Layer layer) {
    return std::make_unique<ParquetStore>(options, layer);
}

}  // namespace chainkeep
