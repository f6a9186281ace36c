#pragma once

#include "store/postgres/schema.hpp"
#include "store/state_tables.hpp"

namespace chainkeep::postgres {

/// The state tables, through one session.
class State {
  public:
    State(Connection& connection, const Schema& schema, Layer layer)
        : connection_(connection), schema_(schema), tables_(state_tables(layer)) {}

    std::vector<Setting> settings() const;
    std::vector<Checkpoint> checkpoints() const;
    /// Visits rows of the table of `stage`.
    void select_spans(std::string_view loader, Stage stage, Range range, uint64_t chunk_size,
                      const RowVisitor& visit) const;
    std::optional<Span> last_completed(std::string_view loader, Stage stage, Position below) const;

    /// Keeps other commits out until the caller's transaction ends. Throws unless the layer has the format that we
    /// write.
    void lock() const;
    /// Writes what `commit` changes in these tables, in the caller's transaction. Throws Conflict.
    void record(const Commit& commit, uint64_t chunk_size) const;

  private:
    std::string is_of(std::string_view loader, Stage stage) const;
    /// Numbers the entries and adds them. Gives the first number.
    template <class Entry>
    uint64_t extend_log(const TableOf<Entry>& table, std::vector<Entry> entries) const;

    Connection& connection_;
    const Schema& schema_;
    const StateTables& tables_;
};

}  // namespace chainkeep::postgres
