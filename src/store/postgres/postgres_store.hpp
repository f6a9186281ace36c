#pragma once

#include "store/store.hpp"

namespace chainkeep {

/// The store in a schema of the database at a libpq URI. A commit is one transaction.
std::unique_ptr<Store> open_postgres_store(const StoreOptions& options, Layer layer);

}  // namespace chainkeep
