#pragma once

#include "execution/traces/traced_block.hpp"

namespace chainkeep::execution {

/// `traces`, `native_transfers` and `contracts`.
Tables trace_tables();

/// Adds the rows of one transaction's tree, which is in the common form.
void add_trace_rows(const TracedBlock& block, size_t transaction, const CallTree& tree, Batch& batch);

}  // namespace chainkeep::execution
