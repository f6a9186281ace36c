#include "cli/settings/limits.hpp"

#include <algorithm>

#include <sys/resource.h>
#include <uv.h>

#include "base/error.hpp"

namespace chainkeep::cli {
namespace {

/// A little above what was measured on mainnet's blocks of either layer, from a distant node.
constexpr uint64_t process_bytes = 64 << 20;
constexpr uint64_t worker_bytes = 128 << 20;

/// A worker writes a file for each table of its loader. Half of the limit is for workers, and a quarter for nodes.
constexpr uint64_t worker_files = 32;

rlimit open_files() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit;
}

uint32_t share_of_files(uint64_t parts) {
    return static_cast<uint32_t>(
        std::clamp<uint64_t>(open_files().rlim_cur / std::max<uint64_t>(parts, 1), 1, UINT32_MAX));
}

uint64_t default_bytes() {
    const uint64_t limit = uv_get_constrained_memory();
    return (limit == 0 ? uv_get_total_memory() : std::min(limit, uv_get_total_memory())) / 4 * 3;
}

}  // namespace

uint32_t usable_cores() {
    return uv_available_parallelism();
}

uint32_t workers_that_fit(std::optional<uint64_t> max_bytes, size_t layers) {
    const uint64_t least = process_bytes + layers * worker_bytes;
    if (max_bytes && max_bytes < least)
        throw UsageError("--max-memory must be at least {}M for this work", least >> 20);
    const uint64_t spare = std::max(max_bytes.value_or(default_bytes()), least) - process_bytes;
    return static_cast<uint32_t>(std::min<uint64_t>(spare / (layers * worker_bytes), UINT32_MAX));
}

void allow_more_open_files() {
    const rlimit most{open_files().rlim_max, open_files().rlim_max};
    setrlimit(RLIMIT_NOFILE, &most);
}

uint32_t workers_with_files(size_t layers) {
    return share_of_files(2 * layers * worker_files);
}

uint32_t sockets_each(size_t endpoints) {
    return share_of_files(4 * endpoints);
}

}  // namespace chainkeep::cli
