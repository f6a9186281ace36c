#pragma once

#include <mutex>

#include "store/reader.hpp"

namespace chainkeep::api {

/// Polls a layer on behalf of all its streams, so that many cost the store no more than one while nothing happens.
class StoreWatch {
  public:
    static constexpr double poll_seconds = 0.2;

    explicit StoreWatch(StoreReader& store) : store_(store) {}

    /// It goes up within a poll of each commit, and at each poll that fails. It never waits for another thread's.
    uint64_t version();

  private:
    StoreReader& store_;
    std::atomic<uint64_t> version_ = 0;
    std::mutex mutex_;
    double next_poll_ = 0;
    /// Finality moves with no entry in `changes`.
    std::pair<uint64_t, std::vector<Checkpoint>> seen_;
};

}  // namespace chainkeep::api
