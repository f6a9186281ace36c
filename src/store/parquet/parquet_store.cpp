#include "store/parquet/parquet_store.hpp"

#include <algorithm>
#include <ranges>

#include "store/lease.hpp"
#include "store/parquet/compaction.hpp"
#include "store/parquet/duckdb_views.hpp"
#include "store/parquet/file_search.hpp"
#include "store/parquet/state_files.hpp"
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

class ParquetDraft : public Draft {
  public:
    ParquetDraft(Folder& folder, Layer layer, uint64_t chunk_size)
        : folder_(folder), layer_(layer), chunk_size_(chunk_size) {}

    void add(const Rows& rows) override {
        if (rows.count == 0) return;
        writers_.try_emplace(rows.table->name, *rows.table, folder_.private_path()).first->second.write(rows);
    }

    void commit(const Commit& commit) override {
        // Compressing and syncing are the slow part, so they come before the lock.
        std::map<std::string, os::File> files;
        for (auto& [table, writer] : writers_) files.emplace(table, writer.finish());
        writers_.clear();

        Edit edit(folder_);
        StateFiles(edit.lock(), layer_).record(commit, chunk_size_, edit);
        for (const Table* table : commit.tables()) edit.clear(*table, commit.range, chunk_size_);
        for (auto& [table, file] : files) edit.add({table, commit.written()}, std::move(file));
        edit.publish();
    }

  private:
    Folder& folder_;
    Layer layer_;
    uint64_t chunk_size_;
    std::map<std::string, ParquetWriter> writers_;
};

class ParquetStore : public Store, private Upgradable {
  public:
    ParquetStore(const StoreOptions& options, Layer layer)
        : stop_(options.stop), root_(options.location), layer_(layer), folder_(root_, layer) {}

    Layer layer() const override { return layer_; }
    std::string location() const override { return root_; }

    std::vector<Setting> settings() override {
        const Folder::Lock lock = read_lock();
        std::vector<Setting> found;
        try {
            found = StateFiles(lock, layer_).settings();
        } catch (const Unreadable& damage) {
            // Nothing else knows the network and the chunk size.
            throw Error("{}; restore it from a copy", damage.cause);
        }
        if (found.empty() && !os::list(folder_.path()).empty()) {
            throw Error("{} holds files that chainkeep did not write; choose another --store", folder_.path());
        }
        return found;
    }

    void scan(const Table& table, Range range, const RowVisitor& visit) override {
        // An open file outlives any commit, so the slow part needs no lock.
        std::map<FileId, os::File> files;
        {
            const Folder::Lock lock = read_lock();
            for (const FileId& file : lock.files(table.name, range)) files.emplace(file, lock.open(file));
        }
        for (const auto& [id, file] : files) reading(id, [&] { read_parquet(file, table, range, visit); });
    }

    void read_whole(const Table& table, const RowVisitor& visit) override {
        const os::File file = read_lock().open({table.name});
        read_parquet(file, table, std::nullopt, visit);
    }

    void replace_whole(std::span<const Rows> tables) override {
        Edit edit(folder_);
        StateFiles(edit.lock(), layer_).check_format();
        for (const Rows& rows : tables) edit.write(rows, {});
        edit.publish();
    }

    void visit_spans(std::string_view loader, Range range, const SpanVisitor& visit) override {
        StateFiles(read_lock(), layer_).visit_spans(loader, range, visit);
    }

    std::optional<Span> last_completed(std::string_view loader, Stage stage, Position below) override {
        return StateFiles(read_lock(), layer_).last_completed(loader, stage, below);
    }

    std::vector<Checkpoint> checkpoints() override { return StateFiles(read_lock(), layer_).checkpoints(); }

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

    void check_writable(const Tables& tables) override { folder_.check_file_system(with_state_tables(tables)); }

    std::vector<std::string> lost_records(const Tables& tables) override {
        return unreadable_records(read_lock(), tables) | std::views::values | std::ranges::to<std::vector>();
    }

    void drop_lost_records(const Tables& tables) override {
        folder_.prepare(with_state_tables(tables));
        Edit edit(folder_);
        for (const auto& [file, cause] : unreadable_records(edit.lock(), tables)) {
            const auto& [table, range] = file;

            range.empty() ? edit.write(Rows(*table), {}) : edit.remove({table->name, range});
        }
        edit.publish();
    }

    std::unique_ptr<Draft> draft() override { return std::make_unique<ParquetDraft>(folder_, layer_, chunk_size()); }

    void compact(const LoaderInfo& loader, Range range, uint64_t largest_piece, const std::stop_token& stop) override {
        if (range.empty()) return;
        // No file crosses a line of this grid or a gap in coverage, which bounds what a later commit may have to
        // rewrite.
        const uint64_t cell_size = chunks_a_file * chunk_size();
        range.begin = cell_of(range.begin, cell_size).begin;
        RangeSet covered;
        visit_spans(loader.name, range, [&](const Span& span) {
            if (span.completed(Stage::load)) covered.add(span.range.clip(range));
        });
        std::vector<Range> pieces;
        for (const Range run : covered.ranges()) pieces.append_range(split_on_grid(run, cell_size));
        for (const Table* table : loader.tables()) merge_files(folder_, *table, pieces, largest_piece, stop);
    }

    void find(const Table& table, const Search& search, const RowVisitor& visit) override {
        search_files(folder_, index_, table, search, visit);
    }

  protected:
    void create(const Tables& tables, const std::vector<Setting>& settings) override {
        folder_.prepare(with_state_tables(tables));
        Edit edit(folder_);
        const StateTables& state = state_tables(layer_);
        std::vector<Setting> all = StateFiles(edit.lock(), layer_).settings();
        if (const auto missing = missing_settings(all, settings); !missing.empty()) {
            all.append_range(missing);
            std::ranges::sort(all);
            edit.write(state.store_info.rows_of(all), {});
        }
        for (const Table* table : with_state_tables(tables)) {
            if (table != &state.store_info && !edit.lock().has_base(table->name)) edit.write(Rows(*table), {});
        }
        edit.publish();
        edit.lock().tidy();
        write_duckdb_views(root_, folder_.private_path());
    }

    Upgradable& upgradable() override { return *this; }

  private:
    static constexpr uint64_t chunks_a_file = 100;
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
        const std::vector<Setting> before = StateFiles(edit.lock(), layer_).settings();
        const std::vector<Setting> after = changed_settings(before, change);
        if (after != before) edit.write(state_tables(layer_).store_info.rows_of(after), {});
        edit.publish();
    }

    void lock_out_format_1() override {
        const Folder::Lock lock(folder_, /*exclusive=*/true);
        folder_.lock_out_format_1();
    }

    /// `create` keeps the views up to date, and each file says for itself which of its columns may be NULL.
    void redefine(const Tables& /*tables*/) override {}

    Tables with_state_tables(Tables tables) const {
        tables.append_range(state_tables(layer_).all());
        return tables;
    }

    Folder::Lock read_lock() { return {folder_, /*exclusive=*/false}; }

    /// Why each cannot be read, of the files that hold no chain data: the state tables', and every base file.
    std::map<std::pair<const Table*, Range>, std::string> unreadable_records(const Folder::Lock& lock,
                                                                             const Tables& tables) const {
        std::map<std::pair<const Table*, Range>, std::string> found;
        for (const Table* table : with_state_tables(tables)) {
            std::vector<FileId> files = lock.files(table->name, table->by_position ? Range{} : all_positions);
            if (lock.has_base(table->name)) files.push_back({table->name});
            for (const FileId& file : files) {
                try {
                    read_parquet(lock.open(file), *table, std::nullopt, [](const StoredRow& /*row*/) {});
                } catch (const Unreadable& damage) {
                    found[{table, file.range}] = damage.cause;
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
    Folder folder_;
    FileIndex index_;
    std::mutex mutex_;
    std::map<std::pair<std::string, Position>, double> refused_since_;
};

}  // namespace

std::unique_ptr<Store> open_parquet_store(const StoreOptions& options, Layer layer) {
    return std::make_unique<ParquetStore>(options, layer);
}

}  // namespace chainkeep
