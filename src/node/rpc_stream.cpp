#include "node/rpc_stream.hpp"

#include "codec/text.hpp"
#include "execution/traces/frame.hpp"
#include "node/rpc_calls.hpp"

namespace chainkeep {
namespace {

/// A reply that is longer than this is not just an error.
constexpr size_t longest_refusal = 16 << 10;

/// A reply as far as it has been read.
struct Opened {
    std::string first_bytes;
    std::optional<Transfer> rest;
    /// If it is an error, or a null.
    std::optional<RpcAnswer> refusal;
    /// The way in which it was asked for.
    Feature* way = nullptr;
};

/// Nothing unless a short reply is one.
std::optional<RpcAnswer> refusal_in(const HttpReply& reply, const Endpoint& endpoint) {
    if (reply.status != 200)
        return RpcAnswer{.fault = classify(reply.status, reply.body), .error = endpoint.describe(reply)};
    try {
        RpcAnswer answer = answer_of(SharedJson(reply.body), endpoint.url());
        return answer.fault || answer.is_null() ? std::optional(std::move(answer)) : std::nullopt;
    } catch (const BadData&) {
        // It may only be too deep to be read here. The loader's own reader will tell.
        return std::nullopt;
    }
}

Opened open(Route& route, const Request& request) {
    Transfer transfer = route.send(
        {.headers = {"Content-Type: application/json", "Expect:"},
         .body = fmt::format(R"({{"jsonrpc":"2.0","id":1,"method":"{}","params":{}}})", request.path, request.body),
         .needs_state = true,
         .is_stream = true,
         .method = request.path});
    std::string start;
    for (Transfer::advance_all(route.stop()); !transfer.done(); Transfer::advance_all(route.stop())) {
        if (transfer.status() == 200) start += transfer.take_received();
        if (start.size() > longest_refusal) return {std::move(start), std::move(transfer)};
        Transfer::wait_for_any();
    }
    HttpReply reply = route.endpoint().receive(std::move(transfer), route.stop());
    reply.body.insert(0, start);
    auto refusal = reply.status != 200 || reply.body.size() <= longest_refusal ? refusal_in(reply, route.endpoint())
                                                                               : std::nullopt;
    if (refusal && refusal->fault == RpcFault::rate_limited) route.endpoint().note_trouble(reply);
    return {std::move(reply.body), std::nullopt, std::move(refusal)};
}

enum class Lack : uint8_t { method, state };

/// Throws Retryable if the refusal may pass.
Lack lack_in(const RpcAnswer& refusal) {
    if (refusal.is_null() || refusal.fault == RpcFault::pruned) return Lack::state;
    if (refusal.fault == RpcFault::rate_limited || to_lower(refusal.error).contains("execution timeout"))
        throw Retryable("{}", refusal.error);
    if (execution::says_no_state(refusal.error)) return Lack::state;
    if (refusal.fault == RpcFault::unsupported || refusal.fault == RpcFault::bad_params ||
        (refusal.fault == RpcFault::not_found && to_lower(refusal.error).contains("tracer")))
        return Lack::method;
    throw Retryable("{}", refusal.error);
}

std::string words_of(const RpcAnswer& refusal) {
    return refusal.fault ? refusal.error : "it answers null";
}

/// Tries each way of asking, and last those that the endpoint has lately refused.
Opened open_any_way(Route& route, std::string_view loader, const Question& question) {
    const std::vector<Request> requests = question.requests();
    std::optional<std::string> lacks_state;
    std::string lacks_method;
    std::vector<size_t> ways;
    std::vector<size_t> refused;
    for (size_t way = 0; way < requests.size(); ++way)
        (route.endpoint().way_to_ask(loader, way).is_worth_trying() ? ways : refused).push_back(way);
    const size_t likely = ways.size();
    ways.append_range(refused);
    for (size_t turn = 0; turn < ways.size() && (turn < likely || !lacks_state); ++turn) {
        Feature& feature = route.endpoint().way_to_ask(loader, ways[turn]);
        Opened opened = open(route, requests[ways[turn]]);
        opened.way = &feature;
        if (!opened.refusal) return opened;
        if (lack_in(*opened.refusal) == Lack::state) {
            feature.note_served();
            // One API may reach further back than another.
            if (!lacks_state) lacks_state = words_of(*opened.refusal);
        } else {
            feature.note_refused();
            lacks_method = opened.refusal->error;
        }
    }
    throw NotKept("{}", lacks_state.value_or(lacks_method));
}

Opened open_anywhere(Route& route, std::string_view loader, const Question& question, std::string_view what) {
    bool has_asked_twice = false;
    for (route.unskip();;) {
        try {
            return route.retry(what, [&] { return open_any_way(route, loader, question); });
        } catch (const NotKept&) {
            if (route.skip_endpoint()) continue;
            // One refusal may be a balancer's odd backend.
            if (std::exchange(has_asked_twice, true)) throw;
            route.unskip();
        }
    }
}

}  // namespace

void stream_rpc(Route& route, std::string_view loader, const Question& question, const Replies::Feed& feed) {
    const std::string what = fmt::format("{} for block {}", loader, question.position());
    Opened opened = open_anywhere(route, loader, question, what);
    try {
        feed(opened.first_bytes);
        if (opened.rest) route.read_rest(*opened.rest, what, feed);
    } catch (const UnusableReply&) {
        opened.way->note_refused();
        throw;
    }
    opened.way->note_served();
}

std::optional<std::string> why_unanswered(Route& route, const Request& request) {
    const Opened opened = open(route, request);
    if (opened.refusal) lack_in(*opened.refusal);
    return opened.refusal.transform(words_of);
}

}  // namespace chainkeep
