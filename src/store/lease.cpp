#include "store/lease.hpp"

#include <random>

#include "base/log.hpp"
#include "base/stop.hpp"

namespace chainkeep {
namespace {

/// A lease only saves work, so one that cannot be renewed or released may just run out.
void try_once(const std::function<void()>& action) noexcept {
    try {
        action();
    } catch (const std::exception& error) {
        log::write(log::Level::debug, error.what());
    }
}

}  // namespace

Heartbeat::Heartbeat(std::function<void()> renew)
    : thread_([renew = std::move(renew)](const std::stop_token& stop) {
          while (!stop.stop_requested()) {
              try_once([&] {
                  sleep_seconds(lease_seconds / 5.0, stop);
                  renew();
              });
          }
      }) {}

Lease::~Lease() {
    try_once(release_);
}

uint64_t random_id() {
    std::random_device random;
    return std::uniform_int_distribution<uint64_t>(1, no_end)(random);
}

}  // namespace chainkeep
