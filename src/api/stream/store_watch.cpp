#include "api/stream/store_watch.hpp"

namespace chainkeep::api {

uint64_t StoreWatch::version() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || steady_seconds() < next_poll_) return version_;
    try {
        const std::pair now(store_.last_change(), store_.checkpoints());
        if (std::exchange(seen_, now) != now) ++version_;
    } catch (const std::exception&) {
        // Each stream then meets the error itself, and tells its client.
        ++version_;
    }
    next_poll_ = steady_seconds() + poll_seconds;
    return version_;
}

}  // namespace chainkeep::api
