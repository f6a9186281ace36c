#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>

namespace chainkeep {

/// Lets a limited number of requests be under way at once, over all threads. Those that wait go first, in order.
class Gate {
  public:
    /// A place, which is given back when this is dropped.
    using Pass = std::shared_ptr<void>;

    explicit Gate(size_t places) : free_(places) {}

    /// Moves this thread's transfers along meanwhile, as they may hold the places.
    Pass enter(const std::stop_token& stop);
    /// Null unless there is a place now.
    Pass try_enter();

  private:
    Pass take_place();
    void wake_next() const;

    std::mutex mutex_;
    size_t free_;
    /// What wakes each thread that waits.
    std::list<std::function<void()>> waiting_;
};

}  // namespace chainkeep
