#pragma once

#include <vector>

#include "consensus/chain_spec.hpp"
#include "table/rows.hpp"

namespace chainkeep::consensus {

/// The tables that describe the network as a whole.
Tables network_tables();
const Table& raw_genesis_table();
const Table& raw_specs_table();

/// The rows of each of `network_tables()`.
std::vector<Rows> network_rows(const ChainSpec& spec);

}  // namespace chainkeep::consensus
