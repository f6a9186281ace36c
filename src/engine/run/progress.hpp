#pragma once

#include <atomic>
#include <cstdint>

namespace chainkeep {

/// How many positions a run has to do, and has done with, for whoever shows it.
struct Progress {
    std::atomic<uint64_t> total = 0;
    std::atomic<uint64_t> done = 0;
};

}  // namespace chainkeep
