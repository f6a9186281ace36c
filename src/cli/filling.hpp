#pragma once

#include "cli/stores.hpp"

namespace chainkeep::cli {

/// Fills the store from the nodes that `options` name, up to `last_stage`. A follower ends only by throwing, or at an
/// end that it was given.
void fill(const Options& options, Stage last_stage, const Stores& stores, const std::stop_token& stop);

/// Prints what that would cost, and writes nothing.
void print_estimate(const Options& options, const Stores& stores, const std::stop_token& stop);

}  // namespace chainkeep::cli
