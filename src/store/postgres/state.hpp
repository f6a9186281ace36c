#pragma once

#include "store/bookkeeping.hpp"
#include "store/postgres/schema.hpp"
#include "store/state_tables.hpp"

namespace chainkeep::postgres {

/// The state tables, through one session.
class State : public StateReader {
  public:
    State(Connection& connection, const Schema& schema, Layer layer, uint64_t chunk_size = 1)
        : connection_(connection),
          schema_(schema),
          layer_(layer),
          chunk_size_(chunk_size),
          tables_(state_tables(layer)) {}

    Layer layer() const override { return layer_; }
    void find(const Table& table, const Search& search, const RowVisitor& visit) override;
    void visit_spans(const LoaderInfo& loader, Range range, const SpanVisitor& visit) override;

    std::vector<Setting> settings();
    /// Visits rows of the table of `stage`.
    void select_spans(const LoaderInfo& loader, Stage stage, Range range, const RowVisitor& visit) const;

    /// Keeps other commits out until the caller's transaction ends. Throws unless the layer has the format that we
    /// write.
    void lock() const;
    /// Does ahead of `record`, and so before any lock, the bulk of what an expiry does to the chunk rows.
    void expire_whole_chunks(const Clear& step) const;
    /// Writes what a commit changes in these tables, in the caller's transaction.
    void record(const Bookkeeping& books) const;

  private:
    std::string is_of(std::string_view loader, Stage stage) const;
    void erase(const Table& table, std::string_view condition) const;
    void expire_spans(std::string_view loader, Clear::Why why, Range chunks) const;
    /// Numbers the entries and adds them. Gives the first number.
    template <class Entry>
    uint64_t extend_log(const TableOf<Entry>& table, std::vector<Entry> entries) const;

    Connection& connection_;
    const Schema& schema_;
    Layer layer_;
    uint64_t chunk_size_;
    const StateTables& tables_;
};

}  // namespace chainkeep::postgres
