#pragma once

#include <functional>
#include <stop_token>
#include <vector>

#include "base/error.hpp"

namespace chainkeep {

/// Unwinds work that was told to stop. Whatever it had not committed is dropped.
struct Interrupted : Error {
    Interrupted() : Error("interrupted; run the same command again to continue") {}
};

void throw_if_stopped(const std::stop_token& stop);

/// Sleeps, or throws Interrupted as soon as `stop` is requested.
void sleep_seconds(double seconds, const std::stop_token& stop);

using Task = std::function<void(const std::stop_token&)>;

/// Runs each task on a thread of its own and waits for all. The first to throw stops the rest, and its error is
/// thrown here.
void run_together(const std::vector<Task>& tasks, const std::stop_token& stop);

}  // namespace chainkeep
