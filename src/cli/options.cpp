#include "cli/options.hpp"

#include <thread>

namespace chainkeep::cli {

namespace {

std::string location_of(const Options& options) {
    if (options.store) return *options.store;
    if (!options.backend && !options.database_url.empty())
        log::warning("DATABASE_URL counts only with STORAGE_BACKEND=postgres; using {}", options.parquet_folder);
    const auto& server = options.clickhouse;
    switch (options.backend.value_or(Options::Backend::parquet)) {
        case Options::Backend::parquet: return options.parquet_folder;
        case Options::Backend::postgres:
            if (!options.database_url.starts_with("postgres"))
                throw UsageError("STORAGE_BACKEND=postgres needs a DATABASE_URL that starts with postgres://");
            return options.database_url;
        case Options::Backend::clickhouse:
            if (server.host.contains('/'))
                throw UsageError("CLICKHOUSE_HOST is a host's name alone; CLICKHOUSE_SECURE turns on TLS");
            return fmt::format("clickhouse{}://{}:{}@{}{}/{}", server.secure ? "s" : "", url_encode(server.user),
                               url_encode(server.password), server.host,
                               server.port ? fmt::format(":{}", *server.port) : "", url_encode(server.database));
    }
    std::unreachable();
}

}  // namespace

StoreOptions Options::store_options(const std::stop_token& stop) const {
    const FetchPolicy policy = fetch_policy();
    return {location_of(*this),
            consensus_schema,
            execution_schema,
            policy.retry_seconds,
            policy.first_contact_seconds,
            stop};
}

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
