#pragma once

#include "store/bookkeeping.hpp"
#include "store/parquet/edit.hpp"
#include "store/state_tables.hpp"

namespace chainkeep {

/// The state tables in a locked folder. The two that grow with the chain, and the logs, are cut into pages,
/// so that a commit rewrites little of them.
class StateFiles {
  public:
    StateFiles(const Folder::Lock& lock, Layer layer) : lock_(lock), tables_(state_tables(layer)) {}

    std::vector<Setting> settings() const;
    /// Throws unless the layer has the format that we write.
    void check_format() const;
    std::vector<Checkpoint> checkpoints() const;
    void visit_spans(std::string_view loader, Range range, const SpanVisitor& visit) const;
    std::optional<Span> last_completed(std::string_view loader, Stage stage, Position below) const;

    /// Adds to `edit` what `commit` changes in these tables.
    void record(const Commit& commit, uint64_t chunk_size, Edit& edit) const;

  private:
    using Page = std::vector<Span>;

    Page read_page(Stage stage, const FileId& file) const;
    void write_spans(std::string_view loader, const Bookkeeping& books, Stage stage, uint64_t page_size,
                     Edit& edit) const;
    /// Numbers the entries, and adds them to the last page.
    template <class Entry>
    void extend_log(const TableOf<Entry>& table, Entry (StateTables::*read)(const StoredRow&) const,
                    std::span<const Entry> added, Edit& edit) const;

    const Folder::Lock& lock_;
    const StateTables& tables_;
};

}  // namespace chainkeep
