#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

#include "api/http/workers.hpp"

namespace chainkeep::api {

/// Lets a few threads work at once, in the order that they came. A semaphore would let newcomers pass, and under load
/// leave some waiting for good.
class Turns {
  public:
    explicit Turns(size_t at_once) : at_once_(at_once) {}

    /// False, without doing `work`, if no turn came in time.
    bool run(double patience_seconds, const std::function<void()>& work);

  private:
    /// Those at work come first.
    using Line = std::list<std::condition_variable>;
    bool has_turn(Line::const_iterator place) const;
    void leave(Line::const_iterator place);

    size_t at_once_;
    std::mutex mutex_;
    Line line_;
    Workers workers_;
};

}  // namespace chainkeep::api
