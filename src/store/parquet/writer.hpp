#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "base/range.hpp"
#include "store/parquet/reader.hpp"
#include "store/parquet/staging.hpp"
#include "table/rows.hpp"

namespace chainkeep {

/// Writes one Parquet file, which no reader sees until a commit links it.
class ParquetWriter {
  public:
    ParquetWriter(const Table& table, StagedFile file);
    ~ParquetWriter();

    void write(const Rows& rows);
    /// Adds rows that were read from another of the table's files.
    void copy(const BatchPointer& batch);

    /// Writes the footer, and syncs.
    StagedFile finish();

  private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace chainkeep
