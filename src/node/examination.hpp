#pragma once

#include "node/beacon.hpp"
#include "node/execution.hpp"

namespace chainkeep {

/// One thing that a node can or cannot do, in words.
struct Ability {
    std::string name;
    std::string answer;
};

/// Each is for a single node. A question that fails has the failure for its answer.
std::vector<Ability> examine(BeaconNodes& node, const std::stop_token& stop);
std::vector<Ability> examine(ExecutionNodes& node, const std::stop_token& stop);

}  // namespace chainkeep
