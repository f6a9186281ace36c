#pragma once

#include "store/arrow.hpp"
#include "store/linux.hpp"

namespace parquet {
class FileMetaData;
namespace arrow {
class FileReader;
}
}  // namespace parquet

namespace chainkeep {

using BatchPointer = std::shared_ptr<arrow::RecordBatch>;

/// The rows of a sorted batch whose first column is in `range`.
BatchPointer rows_in(const arrow::RecordBatch& batch, Range range);

/// How many rows to handle at a time, so that they come to about a page.
int64_t rows_a_step(const Table& table);

/// Reads one Parquet file. Each call throws Unreadable if its bytes are not what we wrote.
class ParquetReader {
  public:
    /// `metadata` saves reading the footer again.
    explicit ParquetReader(const os::File& file, std::shared_ptr<parquet::FileMetaData> metadata = nullptr);
    ~ParquetReader();

    /// The columns of `table`. With a range, only the rows whose first column is in it.
    void read(const Table& table, std::optional<Range> range, const std::function<void(const BatchPointer&)>& visit);
    BatchPointer read_group(const Table& table, int group);
    /// Runs Parquet's own code on the file.
    void use(const std::function<void(parquet::arrow::FileReader&)>& work);

  private:
    const os::File& file_;
    std::unique_ptr<parquet::arrow::FileReader> reader_;
};

/// What a row group's statistics say of a column of whole numbers: that they are all in this range.
Range bounds_of(const parquet::FileMetaData& metadata, int group, int column);

void read_parquet(const os::File& file, const Table& table, std::optional<Range> range, const RowVisitor& visit);

}  // namespace chainkeep
