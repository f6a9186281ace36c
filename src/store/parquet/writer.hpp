#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "base/range.hpp"
#include "store/linux.hpp"
#include "table/rows.hpp"

namespace chainkeep {

/// Writes one Parquet file, which has no name until a commit gives it one.
class ParquetWriter {
  public:
    ParquetWriter(const Table& table, const std::string& folder);
    ~ParquetWriter();

    void write(const Rows& rows);
    /// Copies the rows of `source` whose position is in `range`.
    void copy(const os::File& source, Range range, const std::stop_token& stop = {});
    bool empty() const;

    /// Writes the footer, and syncs.
    os::File finish();

  private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace chainkeep
