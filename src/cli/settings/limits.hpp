#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace chainkeep::cli {

/// Those that the process may use, by its affinity and its cgroup's quota.
uint32_t usable_cores();

/// How many workers each of `layers` layers can have within `max_bytes`, or else within most of the cgroup's limit or
/// the machine's memory. Throws UsageError if `max_bytes` is too little for one.
uint32_t workers_that_fit(std::optional<uint64_t> max_bytes, size_t layers);

/// Raises the limit on open files as far as the process may.
void allow_more_open_files();
/// How many workers each of `layers` layers can have within that limit, and how many connections each of `endpoints`.
uint32_t workers_with_files(size_t layers);
uint32_t sockets_each(size_t endpoints);

}  // namespace chainkeep::cli
