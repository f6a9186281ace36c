#pragma once

#include "store/store.hpp"
#include "table/declare.hpp"

namespace chainkeep {

using Setting = std::pair<std::string, std::string>;

/// The tables in which a layer keeps its own record, and users read it.
struct StateTables {
    explicit StateTables(Layer layer);

    const TableOf<Span>& spans(Stage stage) const { return stage == Stage::load ? load_state : transformer_progress; }
    Tables all() const { return {&load_state, &transformer_progress, &checkpoints, &changes, &reorgs, &store_info}; }

    Span read_span(Stage stage, const StoredRow& row) const;
    Checkpoint read_checkpoint(const StoredRow& row) const;
    Change read_change(const StoredRow& row) const;
    Reorg read_reorg(const StoredRow& row) const;

    /// Names such as `start_slot` or `start_block`.
    std::string start_column;
    std::string end_column;
    std::string next_column;
    std::string next_to_load_column;
    std::string finalized_column;

    TableOf<Span> load_state;
    TableOf<Span> transformer_progress;
    TableOf<Checkpoint> checkpoints;
    TableOf<Change> changes;
    TableOf<Reorg> reorgs;
    TableOf<Setting> store_info;
};

const StateTables& state_tables(Layer layer);

std::vector<Setting> to_settings(const StoreInfo& info);
/// Throws if the settings are of a newer format.
StoreInfo to_store_info(const std::vector<Setting>& settings, std::string_view location);

}  // namespace chainkeep
