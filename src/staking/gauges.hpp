#pragma once

#include "staking/watch.hpp"

namespace chainkeep::staking {

/// This many validators, those with the lowest indexes, have series of their own.
inline constexpr size_t most_listed_by_index = 1000;

/// The outlook in Prometheus's text format. It is empty if no validator is watched.
std::string exposition_of(const Outlook& outlook);

}  // namespace chainkeep::staking
