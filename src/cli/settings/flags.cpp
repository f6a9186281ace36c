#include "cli/settings/flags.hpp"

namespace chainkeep::cli {
namespace {

Name name_from(From from, const std::string& flag, const std::string& variable) {
    return {flag, from == From::flag ? "" : variable};
}

void read_wires(const std::string& text, Options& options) {
    options.beacon_wire.reset();
    options.rpc_wire.reset();
    for (const auto& part : std::views::split(text.empty() ? "," : std::string_view(text), ',')) {
        const std::string word = to_lower(trim(std::string_view(part)));
        if (word == "ssz") {
            options.beacon_wire = consensus::Wire::ssz;
        } else if (word == "rlp") {
            options.rpc_wire = execution::Wire::rlp;
        } else if (word == "json") {
            options.beacon_wire = options.beacon_wire.value_or(consensus::Wire::json);
            options.rpc_wire = options.rpc_wire.value_or(execution::Wire::json);
        } else {
            throw UsageError("'{}' is not one of json|ssz|rlp", excerpt(word));
        }
    }
}

}  // namespace

Flags& Flags::logging() {
    const Settings topic = settings.under(Topic::monitoring);
    using enum log::Level;
    topic.choice({"--log-level", "LOG_LEVEL"}, "What is logged (default info)", options.log_level,
                 {{"debug", debug},
                  {"info", info},
                  {"warning", warning},
                  {"warn", warning},
                  {"error", error},
                  {"critical", error}});
    topic.boolean({"--json-logs", "FORCE_JSON_LOGS"}, "Log a JSON object a line (default false)", options.json_logs);
    return *this;
}

Flags& Flags::store() {
    const Settings topic = settings.under(Topic::places);
    topic.text({"--store", "STORE"}, "DIR|URL", "A folder (default ./parquet_data), postgres://... or clickhouse://...",
               options.store);
    topic.text({"--consensus-schema", "CONSENSUS_SCHEMA"}, "NAME",
               "In a database: that layer's name (default consensus)", options.consensus_schema);
    topic.text({"--execution-schema", "EXECUTION_SCHEMA"}, "NAME",
               "In a database: that layer's name (default execution)", options.execution_schema);

    // These are for the environment, where --store is not given; the manual lists them, and the help does not.
    using enum Options::Backend;
    auto& server = options.clickhouse;
    topic.choice({"--storage-backend", "STORAGE_BACKEND"}, "", options.backend,
                 {{"parquet", parquet}, {"clickhouse", clickhouse}, {"postgres", postgres}, {"postgresql", postgres}});
    topic.text({"--parquet-output-dir", "PARQUET_OUTPUT_DIR"}, "", "", options.parquet_folder);
    topic.text({"--database-url", "DATABASE_URL"}, "", "", options.database_url);
    topic.text({"--clickhouse-host", "CLICKHOUSE_HOST"}, "", "", server.host);
    topic.count<uint16_t>({"--clickhouse-port", "CLICKHOUSE_PORT"}, "", server.port, 1);
    topic.text({"--clickhouse-user", "CLICKHOUSE_USER"}, "", "", server.user);
    topic.text({"--clickhouse-password", "CLICKHOUSE_PASSWORD"}, "", "", server.password);
    topic.text({"--clickhouse-database", "CLICKHOUSE_DATABASE"}, "", "", server.database);
    topic.boolean({"--clickhouse-secure", "CLICKHOUSE_SECURE"}, "", server.secure);
    settings.under(Topic::node_load)
        .count<uint32_t>({"--retry-for"}, "Seconds for which one piece of work is retried (default 120)",
                         options.retry_seconds, 0);
    return *this;
}

Flags& Flags::beacon() {
    const Settings topic = settings.under(Topic::places);
    topic.list({"--beacon", "BEACON_NODE_URL"}, "URL", "A beacon node; repeat it to share the work and fail over",
               options.beacon_urls);
    topic.text({"--beacon-api-key", "BEACON_API_KEY"}, "KEY", "Sent to each beacon node as a query parameter",
               options.beacon_api_key);
    topic.text({"--beacon-api-key-param", "BEACON_API_KEY_PARAM"}, "NAME", "That parameter (default apiKey)",
               options.beacon_api_key_param);
    return *this;
}

Flags& Flags::rpc() {
    const Settings topic = settings.under(Topic::places);
    topic.list({"--rpc", "ETH_RPC_URL"}, "URL", "An execution node; repeat it to share the work and fail over",
               options.rpc_urls);
    return *this;
}

Flags& Flags::fetching() {
    const Settings topic = settings.under(Topic::node_load);
    settings.under(Topic::selection)
        .flag("--strict", "On a chain that chainkeep does not know, a failed check is an error too", options.strict);
    topic.add(
        {"--wire"}, "json|ssz|rlp",
        "How blocks are fetched and kept; ssz,rlp is binary for both layers (default json, or those with --no-raw)",
        [&given = options](const std::string& text) { read_wires(text, given); });
    topic.count<uint32_t>({"--timeout"}, "Seconds for which a node may stay silent (default 30)",
                          options.fetch.timeout_seconds, 1, 86'400);
    topic.count<uint32_t>({"--max-in-flight"}, "Requests under way at once to each node (default 128)",
                          options.fetch.max_in_flight, 1, 4096);
    topic.count<uint32_t>({"--max-state-requests"},
                          "How many of those may need a state, as rewards and duties do (default 1)",
                          options.fetch.max_state_requests, 1, 4096);
    topic.count<uint32_t>({"--max-requests-per-second"},
                          "To each node; each call of a batch counts (default: no limit)", options.fetch.max_per_second,
                          1);
    topic.count<uint64_t>({"--max-requests"},
                          "Stop after this many in all, and keep what they gave (default: no limit)",
                          options.fetch.max_requests, 1);
    return beacon().rpc();
}

Flags& Flags::range_from_head(From from) {
    const auto start = [&](const Name& name, const std::string& help, std::optional<Position>& position,
                           std::optional<uint64_t>& back) {
        settings.under(Topic::range).add(name, "N", help, [&position, &back](const std::string& text) {
            const std::string word = to_lower(trim(text));
            if (word == "latest") return void(back = 0);
            word.starts_with('-') ? void(back = parse_count(word.substr(1))) : void(position = parse_count(word));
        });
    };
    start(name_from(from, "--start-slot", "START_SLOT"),
          "The first slot, or -N for so many before the head, or latest (default: where the store began)",
          options.start_slot, options.slots_back);
    start(name_from(from, "--start-block", "START_BLOCK"), "The first execution block, or -N, or latest",
          options.start_block, options.blocks_back);
    return ends(from);
}

Flags& Flags::range(From from) {
    const Settings topic = settings.under(Topic::range);
    topic.count<uint64_t>(name_from(from, "--start-slot", "START_SLOT"),
                          "The first slot (default: the first that there is)", options.start_slot, 0);

    topic.count<uint64_t>(name_from(from, "--start-block", "START_BLOCK"), "The first execution block",
                          options.start_block, 0);
    return ends(from);
}

Flags& Flags::ends(From from) {
    const Settings topic = settings.under(Topic::range);
    topic.count<uint64_t>(name_from(from, "--end-slot", "END_SLOT"), "The slot to stop before", options.end_slot, 0);
    topic.count<uint64_t>(name_from(from, "--end-block", "END_BLOCK"), "The execution block to stop before",
                          options.end_block, 0);
    return *this;
}

Flags& Flags::bounds() {
    const Settings topic = settings.under(Topic::range);
    topic.time({"--since"}, "Start both layers at this date or time (UTC unless it says), or this long ago, as in 7d",
               options.since);
    topic.time({"--until"}, "Stop both layers before this date or time", options.until);
    topic.flag("--finalized-only", "Store nothing that is not finalized", options.finalized_only);
    topic.count<uint64_t>({"--confirmations"}, "Keep this many slots and blocks behind the head (default 0)",
                          options.confirmations, 0);
    return *this;
}

Flags& Flags::scope() {
    const Settings topic = settings.under(Topic::selection);
    topic.choice({"--validator-mode", "VALIDATOR_MODE"}, "When validators are snapshot (default daily)",
                 options.snapshots, validator_modes());
    settings.under(Topic::resources)
        .count<uint64_t>({"--chunk-size", "CHUNK_SIZE"}, "Slots or blocks in a chunk of a new store (default 100)",
                         options.chunk_size, 1, 1'000'000);
    return *this;
}

Flags& Flags::selection() {
    const Settings topic = settings.under(Topic::selection);
    topic.list({"--loaders", "ENABLED_LOADERS"}, "A,B",
               "The loaders to run (default: blocks, and rewards and validators if the node has them)",
               options.loaders);
    topic.add_each(
        {"--validators", "VALIDATORS"}, "LIST",
        "Keep the rewards, duties and books of these indexes, keys or withdrawal addresses, those in @FILE, or all",
        [&list = options.validators](const std::string& text) { list.add_argument(text); });
    return *this;
}

Flags& Flags::only_loaders(From from) {
    const Settings topic = settings.under(Topic::selection);
    topic.list(name_from(from, "--loaders", "ENABLED_LOADERS"), "A,B", "Only these loaders (default: all)",
               options.loaders);
    return *this;
}

Flags& Flags::workers() {
    const Settings topic = settings.under(Topic::resources);
    topic.count<uint32_t>({"--workers", "BACKFILL_WORKERS"}, "Chunks worked on at once (default: cores + 1)",
                          options.workers, 1, 1024);
    topic.add({"--max-memory", "MAX_MEMORY"}, "SIZE",
              "Run no more workers than fit in this, such as 2G (default: 3/4 of the cgroup's limit)",
              [&bytes = options.max_memory](const std::string& text) { bytes = parse_size(text); });
    return *this;
}

Flags& Flags::merging() {
    const Settings topic = settings.under(Topic::resources);
    topic.count<uint64_t>(
        {"--merge-at", "MERGE_AT"},
        "On Parquet, merge a table's small files once this many have gathered (default 1000), or else hourly",
        options.merge_at, 2);
    return *this;
}

Flags& Flags::senders() {
    const Settings topic = settings.under(Topic::selection);
    topic.flag(
        "--skip-senders",
        "Recover no senders, which saves CPU: from_address is NULL in consensus, and unchecked in execution's JSON",
        options.senders, /*meaning=*/false);
    topic.flag("--senders", "Recover them, where the store was last given --skip-senders", options.senders,
               /*meaning=*/true);
    return *this;
}

Flags& Flags::raw() {
    const Settings topic = settings.under(Topic::selection);
    topic.flag("--no-raw", "Keep no copy of the replies", options.raw, /*meaning=*/false);
    topic.flag("--raw", "Keep one, where the store was last given --no-raw", options.raw, /*meaning=*/true);
    return *this;
}

Flags& Flags::following() {
    const Settings topic = settings.under(Topic::following);
    topic.count<uint64_t>({"--slot-delay", "REALTIME_SLOT_DELAY"},
                          "Keep this many slots behind the beacon head (default 0)", options.slot_delay, 0);
    topic.count<uint32_t>({"--poll-ms"}, "Time between two looks at the head (default 500)", options.poll_ms, 1);
    return *this;
}

Flags& Flags::metrics() {
    const Settings topic = settings.under(Topic::monitoring);
    topic.boolean({"--metrics", "METRICS_ENABLED"},
                  "Serve /metrics, /health and /ready (default true for load, transform run and --follow)",
                  options.metrics);
    topic.text({"--metrics-host", "METRICS_HOST"}, "HOST", "On this address (default 127.0.0.1)", options.metrics_host);
    topic.count<uint16_t>({"--metrics-port", "METRICS_PORT"}, "And this port (default 9090)", options.metrics_port, 0);
    topic.count<uint32_t>({"--stall-after", "STALL_AFTER"},
                          "Seconds with work due and none completed after which /health fails (default 600)",
                          options.stall_seconds, 1);
    return *this;
}

Flags& Flags::serving() {
    const Settings topic = settings.under(Topic::serving);
    topic.add({"--listen", "API_LISTEN"}, "HOST:PORT", "Where the API and the page are served (default 127.0.0.1:8080)",
              [&address = options.listen](const std::string& text) { address = parse_listen_address(text); });
    topic.text({"--token", "API_TOKEN"}, "TOKEN", "Requests must bear this", options.token);
    topic.flag("--public", "Serve another address than loopback to anyone, with no token", options.is_public);
    topic.add_each({"--cors", "API_CORS"}, "ORIGIN", "Let web pages of this origin use the API; may be repeated",
                   [&origins = options.cors.origins](const std::string& text) {
                       for (const auto& item : std::views::split(text, ','))
                           origins.push_back(api::parse_origin(std::string_view(item)));
                   });
    return *this;
}

Flags& Flags::json() {
    settings.flag("--json", "Print JSON", options.json);
    return *this;
}

Flags& Flags::batch_size() {
    settings.count<uint64_t>({"--batch-size"}, "", options.batch_size, 0);
    return *this;
}

}  // namespace chainkeep::cli
