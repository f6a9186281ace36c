#pragma once

#include "store/linux.hpp"
#include "table/rows.hpp"

namespace chainkeep::exporting {

/// A Parquet file like a store's own, in `$TMPDIR`. It has no name, so a kill leaves nothing behind.
class ParquetFile {
  public:
    explicit ParquetFile(const Table& table);
    ~ParquetFile();

    /// Adds one row group.
    void write(const Rows& rows);
    /// About how many bytes it has so far.
    uint64_t size() const { return file_.size(); }
    /// Writes the footer.
    const os::File& finish();

  private:
    struct Writer;
    os::File file_ = os::File::temporary();
    std::unique_ptr<Writer> writer_;
};

/// Visits the rows of such a file whose `position` column is in `range`.
void visit_parquet(const os::File& file, const Table& table, const std::string& position, Range range,
                   const RowVisitor& visit);

}  // namespace chainkeep::exporting
