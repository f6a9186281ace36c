#pragma once

#include "consensus/labels.hpp"
#include "store/store.hpp"

namespace chainkeep::staking {

consensus::Labels read_labels(StoreReader& store);
/// Makes `watched` the store's watched validators. The others keep their labels, for reports on earlier days.
void write_labels(Store& store, const consensus::Labels& watched);

}  // namespace chainkeep::staking
