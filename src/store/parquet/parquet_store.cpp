#include "store/parquet/parquet_store.hpp"

#include "store/parquet/compaction.hpp"
#include "store/parquet/state_files.hpp"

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

class ParquetStore : public Store {
  public:
    ParquetStore(const std::string& root, Layer layer) : root_(root), layer_(layer), folder_(root, name_of(layer)) {}

    Layer layer() const override { return layer_; }
    std::string location() const override { return root_; }

    std::optional<StoreInfo> info() override { return read_info(read_lock()); }

    void create(const StoreInfo& wanted, const Tables& tables) override {
        info();  // Refuses a folder that is not ours, before anything is made in it.
        folder_.prepare();
        Edit edit(folder_);
        const auto existing = read_info(edit.lock());
        const StateTables& state = state_tables(layer_);
        if (!existing) edit.write(state.store_info.rows_of(to_settings(wanted)), {});
        for (const Tables& group : {tables, state.all()}) {
            for (const Table* table : group) {
                if (table != &state.store_info && !edit.lock().has_base(table->name)) edit.write(Rows(*table), {});
            }
        }
        edit.publish();
        chunk_size_ = existing.value_or(wanted).chunk_size;
    }

    void scan(const Table& table, Range range, const RowVisitor& visit) override {
        // An open file outlives any commit, so the slow part needs no lock.
        std::vector<os::File> files;
        {
            const Folder::Lock lock = read_lock();
            for (const FileId& file : lock.files(table.name, range)) files.push_back(lock.open(file));
        }
        for (const os::File& file : files) read_parquet(file, table, range, visit);
    }

    void read_whole(const Table& table, const RowVisitor& visit) override {
        const os::File file = read_lock().open({table.name});
        read_parquet(file, table, std::nullopt, visit);
    }

    void replace_whole(std::span<const Rows> tables) override {
        Edit edit(folder_);
        for (const Rows& rows : tables) edit.write(rows, {});
        edit.publish();
    }

    void visit_spans(Range range, const SpanVisitor& visit) override {
        StateFiles(read_lock(), layer_).visit_spans(range, visit);
    }

    std::optional<Span> last_completed(std::string_view loader, Stage stage, Position below) override {
        return StateFiles(read_lock(), layer_).last_completed(loader, stage, below);
    }

    std::vector<Checkpoint> checkpoints() override { return StateFiles(read_lock(), layer_).checkpoints(); }

    std::unique_ptr<Claim> claim(std::string_view loader, Range range) override {
        os::File file = os::File::create(claims_path(loader));
        return file.try_lock_bytes(range) ? std::make_unique<ByteClaim>(std::move(file)) : nullptr;
    }

    RangeSet claimed(std::string_view loader) override {
        RangeSet found;
        if (const auto file = os::File::open_if_exists(claims_path(loader)))
            add_locked_bytes(*file, all_positions, found);
        return found;
    }

    std::unique_ptr<Draft> draft() override { return std::make_unique<ParquetDraft>(folder_, layer_, chunk_size_); }

    void compact(const LoaderInfo& loader, Range range, uint64_t largest_piece, const std::stop_token& stop) override {
        if (range.empty()) return;
        // No file crosses a line of this grid or a gap in coverage, which bounds what a later commit may have to
        // rewrite.
        const uint64_t cell_size = chunks_a_file * chunk_size_;
        range.begin = cell_of(range.begin, cell_size).begin;
        RangeSet covered;
        visit_spans(range, [&](const Span& span) {
            if (span.loader == loader.name && span.completed(Stage::load)) covered.add(span.range.clip(range));
        });
        for (const Range run : covered.ranges()) {
            for (const Range piece : split_on_grid(run, cell_size)) {
                for (const Table* table : loader.tables()) merge_files(folder_, *table, piece, largest_piece, stop);
            }
        }
    }

  private:
    static constexpr uint64_t chunks_a_file = 100;

    Folder::Lock read_lock() { return {folder_, /*exclusive=*/false}; }

    std::string claims_path(std::string_view loader) const {
        return fmt::format("{}/{}.claims", folder_.private_path(), loader);
    }

    std::optional<StoreInfo> read_info(const Folder::Lock& lock) const {
        const auto settings = StateFiles(lock, layer_).settings();
        if (!settings.empty()) return to_store_info(settings, root_);
        if (!os::list(folder_.path()).empty()) {
            throw Error("{} holds files that chainkeep did not write; choose another --store", folder_.path());
        }
        return std::nullopt;
    }

    std::string root_;
    Layer layer_;
    Folder folder_;
    uint64_t chunk_size_ = 0;
};

}  // namespace

std::unique_ptr<Store> open_parquet_store(const std::string& root, Layer layer) {
    return std::make_unique<ParquetStore>(root, layer);
}

}  // namespace chainkeep
