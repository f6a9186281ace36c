#include "store/parquet/draft.hpp"

#include "store/parquet/rewrite.hpp"
#include "store/parquet/state_files.hpp"
#include "store/parquet/writer.hpp"
#include "store/upgrade.hpp"

namespace chainkeep {
namespace {

/// Takes a range's rows out of tables. A file that also has other rows is cut, and those are written again.
class Removal {
  public:
    /// What is left of a file within `part_of` gets a file for each chunk, so that going on to replace those costs no
    /// more rewriting.
    Removal(Folder& folder, Tables tables, Range range, Range part_of, uint64_t chunk_size)
        : folder_(folder), tables_(std::move(tables)), range_(range), part_of_(part_of), chunk_size_(chunk_size) {}

    bool cuts_a_file() const {
        return std::ranges::any_of(tables_, [&](const Table* table) {
            return std::ranges::any_of(files_of(*table), std::bind_front(&Removal::is_cut, this));
        });
    }

    /// Does the slow part, which needs no lock.
    void cut_files() {
        for (const Table* table : tables_) {
            for (const ListedFile& file : files_of(*table)) {
                if (cut(*table, file) != nullptr) folder_.link_spare_copies(table->name);
            }
        }
    }

    void apply(Edit& edit) {
        for (const Table* table : tables_) {
            for (const ListedFile& file : files_of(*table)) {
                edit.remove({table->name, file.range});
                Cut* made = cut(*table, file);
                if (made == nullptr) continue;
                for (auto& [range, content] : made->pieces)
                    edit.add({table->name, range}, std::move(content),
                             part_of_.contains(range) ? Generation::fresh : file.generation);
            }
        }
    }

  private:
    struct Cut {
        os::File::Identity of;
        std::map<Range, StagedFile> pieces;
    };

    std::vector<ListedFile> files_of(const Table& table) const {
        return folder_.list_of(table.name).overlapping(range_).files;
    }

    bool is_cut(const ListedFile& file) const { return !range_.contains(file.range); }

    std::vector<Range> pieces_of(Range file) const {
        RangeSet kept(file);
        kept.remove(range_);
        std::vector<Range> pieces;
        for (const Range upcoming : kept.clip(part_of_).ranges())
            pieces.append_range(split_on_grid(upcoming, chunk_size_));
        kept.remove(part_of_);
        pieces.append_range(kept.ranges());
        std::ranges::sort(pieces);
        return pieces;
    }

    /// Null if nothing is left of the file. An earlier cut counts unless another commit has replaced the file since.
    Cut* cut(const Table& table, const ListedFile& listed) {
        const FileId id{table.name, listed.range};
        const auto file = is_cut(listed) ? folder_.open(id) : std::nullopt;
        if (!file) return nullptr;
        if (Cut& made = cuts_[id]; made.of != file->identity())
            reading(id, [&] { made = {file->identity(), split_file(folder_, table, *file, pieces_of(id.range))}; });
        return &cuts_[id];
    }

    Folder& folder_;
    Tables tables_;
    Range range_;
    Range part_of_;
    uint64_t chunk_size_;
    std::map<FileId, Cut> cuts_;
};

class ParquetDraft : public Draft {
  public:
    ParquetDraft(Folder& folder, StoreReader& stored, std::mutex& cutting)
        : folder_(folder), stored_(stored), cutting_(cutting), chunk_size_(stored.chunk_size()) {}

    void add(const Rows& rows) override {
        if (rows.count == 0) return;
        auto writer = writers_.find(rows.table->name);
        if (writer == writers_.end())
            writer = writers_.try_emplace(rows.table->name, *rows.table, folder_.stage()).first;
        writer->second.write(rows);
    }

    void commit(const Commit& commit) override {
        // Compressing, cutting and syncing are the slow part, so they come before the lock.
        std::map<std::string, StagedFile> files;
        for (auto& [table, writer] : writers_) files.emplace(table, writer.finish());
        writers_.clear();
        const Replace* replace = commit.replacement();
        Removal replaced = replace != nullptr ? Removal(folder_, replace->tables(), replace->range, replace->part_of,
                                                        replace->loader->chunk_size(chunk_size_))
                                              : removal({}, {});
        // The other workers' pieces are most likely in the same files, and are cut loose along with this one.
        std::unique_lock one_at_a_time(cutting_, std::defer_lock);
        if (replaced.cuts_a_file()) {
            one_at_a_time.lock();
            replaced.cut_files();
        }

        Edit edit(folder_);
        check_format(format_in(stored_.settings()));
        const Bookkeeping books = book(commit, stored_, chunk_size_);
        record(books, chunk_size_, edit);
        replaced.apply(edit);
        for (const Clear& clear : books.cleared) removal(clear.tables(), clear.range).apply(edit);
        for (auto& [table, file] : files) edit.add({table, replace->written()}, std::move(file), Generation::fresh);
        edit.publish();
    }

  private:
    Removal removal(Tables tables, Range range) const { return {folder_, std::move(tables), range, {}, chunk_size_}; }

    Folder& folder_;
    StoreReader& stored_;
    std::mutex& cutting_;
    uint64_t chunk_size_;
    std::map<std::string, ParquetWriter> writers_;
};

}  // namespace

std::unique_ptr<Draft> parquet_draft(Folder& folder, StoreReader& stored, std::mutex& cutting) {
    return std::make_unique<ParquetDraft>(folder, stored, cutting);
}

}  // namespace chainkeep
