#include "cli/settings/options.hpp"

#include <mutex>
#include <thread>

#include "cli/settings/limits.hpp"
#include "execution/senders.hpp"

namespace chainkeep::cli {

namespace {

std::string location_of(const Options& options) {
    if (options.store) return *options.store;
    const auto& server = options.clickhouse;
    // That is beacon-indexer's default, so its `.env` may name a server and no backend.
    const auto implied = server.host.empty() ? Options::Backend::parquet : Options::Backend::clickhouse;
    static std::once_flag warned;
    if (!options.backend && server.host.empty() && !options.database_url.empty())
        std::call_once(warned, [&] {
            log::warning("DATABASE_URL counts only with STORAGE_BACKEND=postgres; using {}", options.parquet_folder);
        });
    switch (options.backend.value_or(implied)) {
        case Options::Backend::parquet: return options.parquet_folder;
        case Options::Backend::postgres:
            if (!options.database_url.starts_with("postgres"))
                throw UsageError("STORAGE_BACKEND=postgres needs a DATABASE_URL that starts with postgres://");
            return options.database_url;
        case Options::Backend::clickhouse:
            if (server.host.contains('/'))
                throw UsageError("CLICKHOUSE_HOST is a host's name alone; CLICKHOUSE_SECURE turns on TLS");
            return fmt::format("clickhouse{}://{}:{}@{}{}/{}", server.secure ? "s" : "", url_encode(server.user),
                               url_encode(server.password), server.host.empty() ? "localhost" : server.host,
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
            stop,
            merge_at};
}

uint32_t Options::worker_count(size_t layer_count) const {
    // One more than the cores keeps them all busy while a worker waits for the disk.
    uint32_t wanted = workers.value_or(usable_cores() + 1);
    // Each worker that is cut short wastes a few requests.
    constexpr uint64_t least_requests_a_worker = 500;
    if (fetch.max_requests > 0 && !workers)
        wanted = static_cast<uint32_t>(std::min<uint64_t>(wanted, 1 + fetch.max_requests / least_requests_a_worker));
    const uint32_t by_memory = workers_that_fit(max_memory, layer_count);
    const uint32_t fitting = std::min(by_memory, workers_with_files(layer_count));
    static std::once_flag told;
    if (fitting < wanted)
        std::call_once(told, [&] {
            log::info("the {} allows {} of {} workers", fitting == by_memory ? "memory limit" : "limit on open files",
                      fitting, wanted);
        });
    return std::min(wanted, fitting);
}

FetchPolicy Options::fetch_policy() const {
    FetchPolicy policy = fetch;
    if (retry_seconds) policy.retry_seconds = policy.first_contact_seconds = *retry_seconds;
    policy.workers = worker_count(beacon_urls.empty() || rpc_urls.empty() ? 1 : 2);
    policy.max_in_flight = std::min(policy.max_in_flight, sockets_each(beacon_urls.size() + rpc_urls.size()));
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

Scope Options::scope() const {
    Scope wanted{.raw = raw.value_or(true), .derived = true};
    set_option(wanted.options, execution::senders_option, senders.value_or(true) ? "true" : "");
    set_option(wanted.options, Snapshots::option, snapshots.value_or(Snapshots{.daily = true}).text());
    return wanted;
}

std::vector<std::pair<std::string, Snapshots>> validator_modes() {
    return {{"daily", {.daily = true}}, {"epoch", {.epoch = true}}, {"all_slots", {.all_slots = true}}};
}

Bounds Options::bounds(Layer layer) const {
    if (layer == Layer::execution)
        return {start_block, end_block, since, until, finalized_only, confirmations, keep, keep_raw};
    return {start_slot, end_slot, since, until, finalized_only, std::max(confirmations, slot_delay), keep, keep_raw};
}

void Options::check_bounds(Layer layer) const {
    const Bounds bounds = this->bounds(layer);
    const std::string_view unit = unit_of(layer);
    if (bounds.start && bounds.since) throw UsageError("give --start-{} or --since, not both", unit);
    if (bounds.end && bounds.until) throw UsageError("give --end-{} or --until, not both", unit);
    if (bounds.since && bounds.until && bounds.until <= bounds.since)
        throw UsageError("--until must be after --since, as the end is exclusive");
    if (bounds.end && *bounds.end <= bounds.start.value_or(0)) {
        throw UsageError("--end-{0} {1} must be above --start-{0} {2}, as the end is exclusive", unit, *bounds.end,
                         bounds.start.value_or(0));
    }
}

}  // namespace chainkeep::cli
