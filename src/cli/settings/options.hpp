#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "api/http/http_server.hpp"
#include "base/log.hpp"
#include "cli/settings/validator_list.hpp"
#include "consensus/block.hpp"
#include "consensus/snapshots.hpp"
#include "engine/plan/bounds.hpp"
#include "execution/events/contract.hpp"
#include "execution/loader.hpp"
#include "net/retry.hpp"
#include "net/url.hpp"
#include "store/store.hpp"

namespace chainkeep::cli {

using consensus::Snapshots;

/// Every setting, from whichever of flag, environment and `.env` gave it.
struct Options {
    std::optional<std::string> store;
    /// These say where the store is when `store` does not.
    enum class Backend : uint8_t { parquet, clickhouse, postgres };
    std::optional<Backend> backend;
    std::string parquet_folder = "./parquet_data";
    std::string database_url;
    struct {
        std::string host;
        std::optional<uint16_t> port;
        std::string user;
        std::string password;
        std::string database;
        bool secure = false;
    } clickhouse;
    std::string consensus_schema;
    std::string execution_schema;

    std::vector<std::string> beacon_urls;
    std::string beacon_api_key;
    std::string beacon_api_key_param = "apiKey";
    std::vector<std::string> rpc_urls;

    std::optional<Position> start_slot;
    std::optional<Position> end_slot;
    std::optional<Position> start_block;
    std::optional<Position> end_block;
    /// A start that counts back from the head.
    std::optional<uint64_t> slots_back;
    std::optional<uint64_t> blocks_back;
    std::optional<Timestamp> since;
    std::optional<Timestamp> until;

    bool follow = false;
    bool finalized_only = false;
    uint64_t confirmations = 0;
    uint64_t slot_delay = 0;
    uint32_t poll_ms = 500;

    std::vector<std::string> loaders;
    ValidatorList validators;
    /// From `--contract` and `--contracts`. Each comes after its factory.
    std::vector<execution::Contract> contracts;
    /// These are nothing where they were not given, as the store may remember them.
    std::optional<Snapshots> snapshots;
    std::optional<bool> raw;
    std::optional<bool> senders;
    bool strict = false;
    /// Nothing for a layer that `--wire` does not name.
    std::optional<consensus::Wire> beacon_wire;
    std::optional<execution::Wire> rpc_wire;

    /// In seconds: how long a follower keeps rows, and replies.
    std::optional<int64_t> keep;
    std::optional<int64_t> keep_raw;

    std::optional<double> retry_seconds;
    std::optional<uint32_t> workers;
    std::optional<uint64_t> max_memory;
    FetchPolicy fetch;
    std::optional<uint64_t> chunk_size;
    uint64_t merge_at = StoreOptions().merge_at;

    std::optional<bool> metrics;
    std::string metrics_host = "127.0.0.1";
    std::optional<uint16_t> metrics_port;
    uint32_t stall_seconds = 600;
    bool serve = false;
    api::ListenAddress listen{.port = 8080};
    std::string token;
    bool is_public = false;
    api::Cors cors;

    bool force = false;
    bool dry_run = false;
    bool detailed = false;
    enum class Reset : uint8_t { failed, unavailable, claimed, completed };
    Reset reset = Reset::failed;
    std::vector<std::string> trusted_roots;
    std::string import_from;
    std::string from_consensus_schema;
    std::string from_execution_schema;
    std::string snapshot_folder;
    /// Accepted for beacon-indexer's sake.
    std::optional<uint64_t> batch_size;

    /// `prune` takes its `--before` flags as the range's end.
    bool raw_only = false;
    bool yes = false;

    std::vector<std::string> export_tables;
    std::vector<std::string> export_columns;
    /// Empty for stdout.
    std::string export_to;
    enum class ExportFormat : uint8_t { csv, jsonl, parquet };
    std::optional<ExportFormat> export_format;
    /// About how large a file of a lake grows.
    std::optional<uint64_t> export_file_size;

    /// `--month`, as its first midnight and the next month's.
    std::optional<std::pair<Timestamp, Timestamp>> month;
    enum class Grouping : uint8_t { label, validator, day };
    Grouping by = Grouping::label;
    enum class Format : uint8_t { table, csv, json };
    Format format = Format::table;

    bool json = false;
    std::optional<uint64_t> slot;
    std::optional<uint64_t> epoch;
    std::string table;
    log::Level log_level = log::Level::info;
    bool json_logs = false;

    StoreOptions store_options(const std::stop_token& stop) const;
    /// For each of that many layers, which work side by side.
    uint32_t worker_count(size_t layer_count) const;
    FetchPolicy fetch_policy() const;
    std::vector<NodeUrl> beacon_nodes() const;
    std::vector<NodeUrl> rpc_nodes() const;
    /// What to store, with the defaults filled in.
    Scope scope() const;
    Bounds bounds(Layer layer) const;
    /// Throws UsageError if they contradict each other.
    void check_bounds(Layer layer) const;
};

/// What `--validator-mode` takes.
std::vector<std::pair<std::string, Snapshots>> validator_modes();

/// A verb returns its exit code, or throws.
using Verb = int (*)(const Options&, const std::stop_token&);

}  // namespace chainkeep::cli
