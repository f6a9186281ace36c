#pragma once

#include "api/routes/route.hpp"
#include "staking/watch.hpp"

namespace chainkeep::api {

/// How the validators of `--validators` are doing now.
Route watch_route(staking::ValidatorWatch& watch);

}  // namespace chainkeep::api
