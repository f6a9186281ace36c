#pragma once

#include "store/store.hpp"

namespace chainkeep {

/// The store in two databases of the server at a `clickhouse://` or `clickhouses://` URL.
std::unique_ptr<Store> open_clickhouse_store(const StoreOptions& options, Layer layer);

}  // namespace chainkeep
