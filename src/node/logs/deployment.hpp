#pragma once

#include "node/execution.hpp"

namespace chainkeep {

/// The node cannot tell when a contract was deployed.
struct UnknownDeployment : Error {
    using Error::Error;
};

/// The first block after which any of the addresses has code, by `eth_getCode`. Throws UnknownDeployment or GaveUp.
Position find_deployment(ExecutionNodes& nodes, const std::vector<Address>& addresses, const RetryBudget& budget);

}  // namespace chainkeep
