#pragma once

#include "export/lake_folder.hpp"
#include "export/plain.hpp"

namespace chainkeep::exporting {

/// Keeps one table of a lake level with the finalized rows of the store.
class LakeTable {
  public:
    /// Writes nothing.
    LakeTable(Destination& destination, const Request& request, uint64_t file_bytes, std::stop_token stop);

    /// Throws unless all that is asked for is in the lake, or is stored and finalized.
    void require_all();
    void prepare() { folder_.prepare(); }
    /// Exports what is new or was repaired, as far as the first gap, which it gives. Throws Changed.
    std::optional<Gap> catch_up();
    void tell() const;

  private:
    void note_changes(const Holdings& holdings);
    /// Exports the start of `due`, or all of it, and gives what it has done.
    Range export_some(Range due, const Holdings& holdings);
    /// The range to write for the start of `due`: the file that has it, or else with the small files before it.
    Range span_for(Range due) const;
    /// Writes a file from the start of `span`, until it is large enough. Before `rewritten_end` the lake has rows too.
    LakeFile write_file(Range span, Position rewritten_end, const Holdings& holdings);
    void visit_lake(Range range, const RowVisitor& visit);
    void export_whole();

    const Request& request_;
    const Subject& subject_;
    uint64_t file_bytes_;
    std::stop_token stop_;
    LakeFolder folder_;
    Manifest& manifest_;
    /// The store's last change when a table with no positions was last read.
    std::optional<uint64_t> whole_read_at_;
};

}  // namespace chainkeep::exporting
