#include "node/gate.hpp"

#include "net/http.hpp"

namespace chainkeep {

Gate::Pass Gate::enter(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const auto turn = waiting_.insert(waiting_.end(), Transfer::waker());
    try {
        while (free_ == 0 || turn != waiting_.begin()) {
            lock.unlock();
            Transfer::wait_for_any();
            Transfer::advance_all(stop);
            lock.lock();
        }
    } catch (...) {
        lock.lock();
        waiting_.erase(turn);
        wake_next();
        throw;
    }
    waiting_.erase(turn);
    Pass pass = take_place();
    wake_next();
    return pass;
}

Gate::Pass Gate::try_enter() {
    const std::scoped_lock lock(mutex_);
    return free_ > 0 && waiting_.empty() ? take_place() : nullptr;
}

Gate::Pass Gate::take_place() {
    --free_;
    return {this, [](Gate* gate) {
                const std::scoped_lock lock(gate->mutex_);
                ++gate->free_;
                gate->wake_next();
            }};
}

void Gate::wake_next() const {
    if (free_ > 0 && !waiting_.empty()) waiting_.front()();
}

}  // namespace chainkeep
