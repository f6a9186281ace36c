#include "net/retry.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "base/log.hpp"
#include "base/stop.hpp"
#include "base/time.hpp"
#include "monitor/metrics.hpp"

namespace chainkeep {

double backoff_seconds(size_t rounds, double jitter) {
    constexpr double first = 0.05;
    constexpr double cap = 10;
    return std::min(cap, first * std::exp2(rounds - 1)) * (1 + jitter) / 2;
}

double Retry::seconds_spent() const {
    return failures_ == 0 ? 0 : steady_seconds() - first_failure_;
}

void Retry::count_earlier_failures(double seconds) {
    constexpr double least_own_seconds = 1;
    if (failures_ == 0) earlier_seconds_ = std::clamp(budget_.retry_seconds - least_own_seconds, 0.0, seconds);
}

void Retry::after_failure(const Error& error, std::string_view doing, double asked_to_wait_seconds) {
    if (dynamic_cast<const BadData*>(&error) != nullptr) metrics::note_failed_check();
    after_failure(fmt::format("{}{}", doing, error.what()), asked_to_wait_seconds);
}

void Retry::after_failure(std::string_view cause, double asked_to_wait_seconds) {
    metrics::note_retry();
    if (failures_++ == 0) first_failure_ = steady_seconds();
    if (failures_ % ways_ != 0) return log::debug("{}; trying another endpoint", cause);

    const double left = budget_.retry_seconds - earlier_seconds_ - seconds_spent();
    if (asked_to_wait_seconds >= left) throw GaveUp("{}", cause);

    thread_local std::minstd_rand random{std::random_device()()};
    const double backoff = backoff_seconds(failures_ / ways_, std::uniform_real_distribution<>()(random));
    const double pause = std::max(asked_to_wait_seconds, std::min(backoff, left));
    // A hiccup is routine; a wait that the user would notice is explained.
    log::write(pause < 2 ? log::Level::debug : log::Level::warning,
               fmt::format("{}; trying again in {:.1f} s", cause, pause));
    sleep_seconds(pause, budget_.stop);
}

}  // namespace chainkeep
