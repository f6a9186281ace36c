#pragma once

#include "consensus/chain_spec.hpp"
#include "store/store.hpp"

namespace chainkeep {

/// Every loader of a layer.
std::vector<const LoaderInfo*> loaders_of(Layer layer);
/// Every table of a layer, but for its state tables.
Tables tables_of(Layer layer);

/// What a store was created with. Throws if there is none.
StoreInfo existing_info(Store& store);

/// Makes `store` ready to take the chain of `spec`, and keeps the spec in it. Refuses a store of another network.
/// `chunk_size` counts only for a new store.
StoreInfo adopt_network(Store& store, const consensus::ChainSpec& spec, std::optional<uint64_t> chunk_size);

/// The spec that `adopt_network` kept, if it came that far.
std::optional<consensus::ChainSpec> stored_spec(Store& store);

}  // namespace chainkeep
