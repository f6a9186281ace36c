#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "consensus/block.hpp"
#include "engine/sync.hpp"
#include "node/retry.hpp"
#include "node/url.hpp"

namespace chainkeep::cli {

/// Every setting, from whichever of flag, environment and `.env` gave it.
struct Options {
    std::string store = "./parquet_data";
    std::vector<std::string> beacon_urls;
    std::string beacon_api_key;
    std::string beacon_api_key_param = "apiKey";

    Bounds slots;
    std::vector<std::string> loaders;
    bool no_raw = false;
    bool skip_senders = false;
    consensus::Wire wire = consensus::Wire::json;

    std::optional<double> retry_seconds;
    std::optional<uint32_t> workers;
    FetchPolicy fetch;
    std::optional<uint64_t> chunk_size;

    bool json = false;
    std::optional<uint64_t> slot;
    std::optional<uint64_t> epoch;
    std::string table;
    log::Level log_level = log::Level::info;

    uint32_t worker_count() const;
    FetchPolicy fetch_policy() const;
    std::vector<NodeUrl> beacon_nodes() const;
};

/// A verb returns its exit code, or throws.
using Verb = int (*)(const Options&, const std::stop_token&);

/// Reads a slot, block or epoch as people type them: `20000000`, `20_000_000`, `20M` or `1.5k`. Throws UsageError.
uint64_t parse_count(std::string_view text);

}  // namespace chainkeep::cli
