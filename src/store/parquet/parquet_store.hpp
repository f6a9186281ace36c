#pragma once

#include "store/store.hpp"

namespace chainkeep {

/// The store in `<location>/<layer>/<table>/*.parquet`.
std::unique_ptr<Store> open_parquet_store(const StoreOptions& options, Layer layer);

}  // namespace chainkeep
