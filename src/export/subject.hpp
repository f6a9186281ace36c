#pragma once

#include "api/query/current_catalogue.hpp"
#include "store/reader.hpp"

namespace chainkeep::exporting {

/// A table to export, and the columns that are wanted of it.
struct Subject {
    StoreReader& store;
    std::shared_ptr<api::CurrentCatalogue> catalogue;
    /// Empty for a table that has no positions.
    std::string loader;
    Table table;
    /// `table` with only the wanted columns, in their order.
    Table output;

    Layer layer() const { return store.layer(); }
    /// As in `execution.logs`.
    std::string name() const { return fmt::format("{}.{}", name_of(layer()), table.name); }
    bool has_positions() const { return !loader.empty(); }
    /// The table as it is read: its key, and the wanted columns.
    Table input() const;
};

/// Finds each table in `stores`, which are the layers that exist. No `columns` means all. Throws UsageError.
std::vector<Subject> find_subjects(const std::vector<StoreReader*>& stores, const std::vector<std::string>& names,
                                   const std::vector<std::string>& columns);

}  // namespace chainkeep::exporting
