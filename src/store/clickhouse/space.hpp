#pragma once

#include "store/clickhouse/schema.hpp"

/// What the server says of its disks. Each call is one try.
namespace chainkeep::clickhouse {

/// Of the parts that are in use. The state tables are all in the ledger, and have no size of their own.
std::vector<uint64_t> sizes_in_bytes(Client& client, const Schema& schema, const Tables& tables);

/// On the disks that a new table gets. Nothing if the user may not see them, or if one is an object store.
std::optional<uint64_t> free_bytes(Client& client);

}  // namespace chainkeep::clickhouse
