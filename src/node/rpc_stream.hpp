#pragma once

#include "node/route.hpp"
#include "source/replies.hpp"

namespace chainkeep {

/// Asks JSON-RPC nodes a question that they work out from a state, and passes on the whole reply as it comes. Throws
/// NotKept, before any byte, if no endpoint has it; Retryable if the reply breaks off; and GaveUp.
void stream_rpc(Route& route, std::string_view loader, const Question& question, const Replies::Feed& feed);

/// Why the route's endpoint has no answer to one request. Nothing if it begins one. Throws Retryable.
std::optional<std::string> why_unanswered(Route& route, const Request& request);

}  // namespace chainkeep
