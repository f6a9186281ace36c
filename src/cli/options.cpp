#include "cli/options.hpp"

#include <thread>

namespace chainkeep::cli {

uint32_t Options::worker_count() const {
    // One more than the cores keeps them all busy while a worker waits for the disk.
    return workers.value_or(std::thread::hardware_concurrency() + 1);
}

FetchPolicy Options::fetch_policy() const {
    FetchPolicy policy = fetch;
    if (retry_seconds) policy.retry_seconds = policy.first_contact_seconds = *retry_seconds;
    policy.workers = worker_count();
    return policy;
}

std::vector<NodeUrl> Options::beacon_nodes() const {
    std::vector<NodeUrl> urls;
    for (const std::string& text : beacon_urls) {
        NodeUrl& url = urls.emplace_back(text, "--beacon");
        if (!beacon_api_key.empty()) url.add_query(beacon_api_key_param, beacon_api_key);
    }
    return urls;
}

std::vector<NodeUrl> Options::rpc_nodes() const {
    std::vector<NodeUrl> urls;
    urls.reserve(rpc_urls.size());
    for (const std::string& text : rpc_urls) urls.emplace_back(text, "--rpc");
    return urls;
}

Bounds Options::bounds(Layer layer) const {
    if (layer == Layer::execution) return {start_block, end_block, since, until, finalized_only, confirmations};
    return {start_slot, end_slot, since, until, finalized_only, std::max(confirmations, slot_delay)};
}

}  // namespace chainkeep::cli
