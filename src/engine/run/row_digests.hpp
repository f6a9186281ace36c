#pragma once

#include <map>

#include "store/store.hpp"

namespace chainkeep {

/// What a loader's rows come to at each position, in any order. As a draft, it takes the rows that a job would commit.
/// Of a raw table it leaves out the replies themselves, and when they were fetched.
class RowDigests : public Draft {
  public:
    explicit RowDigests(const LoaderInfo& loader) : loader_(loader) {}

    void add(const Rows& rows) override;
    void commit(const Commit& /*commit*/) override {}
    /// Adds the rows that `store` has.
    void add_stored(TableReader& store, const Table& table, Range range);

    /// The positions at which the rows of `table` are not those of `other`.
    RangeSet differences(const Table& table, const RowDigests& other) const;
    bool operator==(const RowDigests& other) const { return sums_ == other.sums_; }

  private:
    bool counts(const std::string& table, const Column& column) const;

    const LoaderInfo& loader_;
    std::map<std::pair<std::string, Position>, uint64_t> sums_;
};

}  // namespace chainkeep
