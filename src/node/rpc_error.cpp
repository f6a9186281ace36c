#include "node/rpc_error.hpp"

#include <algorithm>
#include <initializer_list>

#include "codec/text.hpp"

namespace chainkeep {

namespace {

bool says_any(std::string_view words, std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(phrases, [&](std::string_view phrase) { return words.contains(phrase); });
}

}  // namespace

RpcFault classify(int64_t code, std::string_view message) {
    const std::string words = to_lower(message);
    const auto says = [&](std::initializer_list<std::string_view> phrases) { return says_any(words, phrases); };
    const auto is = [&](std::initializer_list<int64_t> codes) { return std::ranges::contains(codes, code); };

    if (is({4444}) || says({"pruned", "history expired", "history has expired"})) return RpcFault::pruned;
    if (says({"rate limit", "rate-limit", "too many requests", "request limit", "per second", "concurrent",
              "throughput"})) {
        return RpcFault::rate_limited;
    }
    if (says({"log response", "too many logs", "max results", "max logs"}) ||
        (says({"more than", "too many", "exceed"}) && (says({" results"}) || (says({" logs"}) && !says({"range"})))))
        return RpcFault::too_many;
    if (says({"range"}) && says({"limit", "exceed", "wide", "max", "large", "up to", "over "}) && !says({"head"}))
        return RpcFault::too_wide;
    if (is({413, -32003}) || says({"batch", "too large", "too big", "response size"})) return RpcFault::too_large;
    if (is({402, 429, -32005, -32007, -32016}) ||
        says({"-32016", "limit reached", "limit exceeded", "capacity", "quota"})) {
        return RpcFault::rate_limited;
    }
    // By the spec this code is a missing resource, and some providers give it for a blocked method.
    if (is({-32001}) && says({"not found"}) && !says({"method"})) return RpcFault::not_found;
    if (is({403, 405, 501, -32601, -32001, -32004}) ||
        says({"-32601", "not supported", "unsupported", "not implemented", "not whitelisted", "not allowed",
              "method not"})) {
        return RpcFault::unsupported;
    }
    if (is({-32602}) || says({"-32602"})) return RpcFault::bad_params;
    return says({"not found", "unknown block", "not available", "unavailable"}) ? RpcFault::not_found : RpcFault::other;
}

bool refuses_finalized_tag(RpcFault fault, std::string_view message) {
    const std::string words = to_lower(message);
    // That is how geth and the spec say that nothing is finalized yet.
    if (says_any(words, {"not found", "unknown block"}) && !says_any(words, {" tag"})) return false;
    return fault == RpcFault::bad_params ||
           says_any(words, {"invalid", " tag", "hex", "unmarshal", "parse", "not supported", "unsupported"});
}

}  // namespace chainkeep
