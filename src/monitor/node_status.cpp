#include "monitor/node_status.hpp"

#include <array>
#include <map>
#include <mutex>
#include <utility>

namespace chainkeep {
namespace {

std::mutex statuses_mutex;
std::map<Layer, std::vector<NodeStatus>> last_found;

}  // namespace

std::string_view name_of(NodeState state) {
    constexpr std::array names{"in_sync", "behind", "syncing", "optimistic", "forked", "other_network", "unreachable"};
    return names.at(std::to_underlying(state));
}

void note_nodes(Layer layer, std::vector<NodeStatus> statuses) {
    const std::scoped_lock lock(statuses_mutex);
    last_found[layer] = std::move(statuses);
}

std::vector<NodeStatus> nodes_of(Layer layer) {
    const std::scoped_lock lock(statuses_mutex);
    return last_found[layer];
}

}  // namespace chainkeep
