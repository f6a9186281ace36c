#include "engine/stored_chain.hpp"

namespace chainkeep {

std::map<Position, Hash> stored_hashes(Store& store, const LoaderInfo& loader, Range range) {
    std::map<Position, Hash> hashes;
    for (const Table* table : {loader.raw, loader.derived.front()}) {
        store.scan(table->select({loader.hash_column}), range, [&](const StoredRow& row) {
            hashes.emplace(row.number(table->columns.front().name), row.hash(loader.hash_column));
        });
    }
    return hashes;
}

}  // namespace chainkeep
