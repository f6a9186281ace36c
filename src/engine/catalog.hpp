#pragma once

#include "table/loader.hpp"

namespace chainkeep {

/// Every loader of a layer.
std::vector<const LoaderInfo*> loaders_of(Layer layer);
/// Every table of a layer, but for its state tables.
Tables tables_of(Layer layer);

}  // namespace chainkeep
