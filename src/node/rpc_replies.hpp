#pragma once

#include "node/route.hpp"

namespace chainkeep {

/// Asks JSON-RPC nodes a question, and passes on its `result`. Throws NotKept if no endpoint has it, and GaveUp.
void ask_rpc(Route& route, std::string_view loader, const Question& question, const Replies::Feed& feed);

}  // namespace chainkeep
