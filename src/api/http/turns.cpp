#include "api/http/turns.hpp"

#include <chrono>
#include <utility>

namespace chainkeep::api {

bool Turns::has_turn(Line::const_iterator place) const {
    return std::cmp_less(std::distance(line_.begin(), place), at_once_);
}

void Turns::leave(Line::const_iterator place) {
    const std::scoped_lock lock(mutex_);
    line_.erase(place);
    if (line_.size() >= at_once_) std::next(line_.begin(), static_cast<ptrdiff_t>(at_once_) - 1)->notify_one();
}

bool Turns::run(double patience_seconds, const std::function<void()>& work) {
    std::unique_lock lock(mutex_);
    const auto place = line_.emplace(line_.end());
    const bool came =
        place->wait_for(lock, std::chrono::duration<double>(patience_seconds), [&] { return has_turn(place); });
    lock.unlock();
    try {
        if (came) workers_.run(work);
    } catch (...) {
        leave(place);
        throw;
    }
    leave(place);
    return came;
}

}  // namespace chainkeep::api
