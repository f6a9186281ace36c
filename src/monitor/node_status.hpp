#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "table/table.hpp"

namespace chainkeep {

enum class NodeState : uint8_t { in_sync, behind, syncing, optimistic, forked, other_network, unreachable };

std::string_view name_of(NodeState state);

/// What the last survey found of one endpoint.
struct NodeStatus {
    /// Its scheme, host and port.
    std::string endpoint;
    NodeState state = NodeState::in_sync;
    /// A sentence that names the endpoint. Empty while it is in sync.
    std::string detail;
};

/// These keep the statuses for the probes and the API. A process that has no nodes has none.
void note_nodes(Layer layer, std::vector<NodeStatus> statuses);
std::vector<NodeStatus> nodes_of(Layer layer);

}  // namespace chainkeep
