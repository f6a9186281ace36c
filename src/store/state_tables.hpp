#pragma once

#include "store/reader.hpp"
#include "table/declare.hpp"

namespace chainkeep {

/// The tables in which a layer keeps its own record, and users read it.
struct StateTables {
    explicit StateTables(Layer layer);

    const TableOf<Span>& spans(Stage stage) const { return stage == Stage::load ? load_state : transformer_progress; }
    Tables all() const {
        return {&load_state, &transformer_progress, &coverage, &checkpoints, &changes, &reorgs, &store_info};
    }

    Span read_span(Stage stage, const StoredRow& row) const;
    Run read_run(const StoredRow& row) const;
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
    TableOf<Run> coverage;
    TableOf<Checkpoint> checkpoints;
    TableOf<Change> changes;
    TableOf<Reorg> reorgs;
    TableOf<Setting> store_info;
};

const StateTables& state_tables(Layer layer);

/// What the first column of its key has, in a row of `stage` for `loader`.
std::string span_owner(std::string_view loader, Stage stage);
std::string_view loader_of_owner(std::string_view raw_table_name);

Setting read_setting(const StoredRow& row);
/// Those of `wanted` whose names are not among `present`.
std::vector<Setting> missing_settings(const std::vector<Setting>& present, std::vector<Setting> wanted);

}  // namespace chainkeep
