#include "store/parquet/draft.hpp"

#include "store/expiry.hpp"
#include "store/parquet/removal.hpp"
#include "store/parquet/state_files.hpp"
#include "store/parquet/writer.hpp"
#include "store/upgrade.hpp"

namespace chainkeep {
namespace {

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
        std::optional<Removal> replaced;
        if (replace != nullptr) replaced.emplace(folder_, *replace, chunk_size_);
        std::map<const LoaderInfo*, Removal> cleared;
        for (const Clear& step : expiry_steps(commit)) {
            Removal& removal = cleared.try_emplace(step.loader, folder_, step, chunk_size_).first->second;
            removal.cut_files();
            removal.hold_large_files();
        }
        // The other workers' pieces are most likely in the same files, and are cut loose along with this one.
        std::unique_lock one_at_a_time(cutting_, std::defer_lock);
        if (replaced && replaced->cuts_a_file()) {
            one_at_a_time.lock();
            replaced->cut_files();
        }

        Edit edit(folder_);
        check_format(format_in(stored_.settings()));
        const Bookkeeping books = book(commit, stored_, chunk_size_);
        record(books, chunk_size_, edit);
        const bool raises_floor = !cleared.empty();
        if (replaced) replaced->apply(edit);
        for (const Clear& step : books.cleared)
            cleared.try_emplace(step.loader, folder_, step, chunk_size_).first->second.apply(edit);
        for (auto& [table, file] : files) edit.add({table, replace->written()}, std::move(file), Generation::fresh);
        if (raises_floor) edit.lock().promise_room();
        edit.publish();
        if (raises_floor) edit.lock().free_room();
    }

  private:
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
