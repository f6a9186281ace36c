#pragma once

#include "store/store.hpp"

namespace chainkeep {

/// The store in `<root>/<layer>/<table>/*.parquet`.
std::unique_ptr<Store> open_parquet_store(const std::string& root, Layer layer);

}  // namespace chainkeep
