#pragma once

#include "consensus/dataset.hpp"
#include "table/loader.hpp"

namespace chainkeep {

/// Every loader of a layer.
std::vector<const LoaderInfo*> loaders_of(Layer layer);
/// Null if there is none.
const LoaderInfo* find_loader(Layer layer, std::string_view name);
/// Null for a chain's blocks.
const consensus::Dataset* dataset_of(const LoaderInfo& loader);

/// Every table of a layer, but for its state tables.
Tables tables_of(Layer layer);

/// The same with them.
Tables documented_tables(Layer layer);

}  // namespace chainkeep
