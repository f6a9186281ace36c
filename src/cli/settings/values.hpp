#pragma once

#include <cstdint>
#include <string_view>

#include "api/http/http_server.hpp"
#include "base/time.hpp"

/// Values as people type them. Each parser throws UsageError.
namespace chainkeep::cli {

/// `20000000`, `20_000_000`, `20M` or `1.5k`.
uint64_t parse_count(std::string_view text);

/// `2024-03-13`, `2024-03-13 13:55` or `2024-03-13T13:55:35+01:00`. Without an offset it is UTC.
Timestamp parse_time(std::string_view text);

/// `90d`, `12h`, `2w`, `30m` or `45s`, in seconds.
int64_t parse_duration(std::string_view text);

/// `2025-06`, as its first midnight and the next month's.
std::pair<Timestamp, Timestamp> parse_month(std::string_view text);

/// `true`, `1`, `yes` or `on`, or their opposites.
bool parse_boolean(std::string_view text);

/// Bytes, as `512M`, `2Gi` or `1.5 GB`. Each unit is a power of 1024.
uint64_t parse_size(std::string_view text);

/// `HOST:PORT`, `[::1]:PORT`, or a port alone, which is on loopback.
api::ListenAddress parse_listen_address(std::string_view text);

}  // namespace chainkeep::cli
