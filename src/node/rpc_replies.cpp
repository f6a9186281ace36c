#include "node/rpc_replies.hpp"

#include "node/rpc_calls.hpp"

namespace chainkeep {
namespace {

SharedJson ask_endpoint(Route& route, const Question& question) {
    std::string lack;
    for (const Request& request : question.requests()) {
        RpcAnswer answer = call(route, request.path, request.body);
        if (answer.fault != RpcFault::unsupported && answer.fault != RpcFault::pruned) return std::move(answer).value();
        lack = answer.error;
    }
    throw NotKept("{}", lack);
}

}  // namespace

void ask_rpc(Route& route, std::string_view loader, const Question& question, const Replies::Feed& feed) {
    const std::string what = fmt::format("{} for block {}", loader, question.position_at_node());
    for (route.unskip();;) {
        try {
            const SharedJson result = route.retry(what, [&] { return ask_endpoint(route, question); });
            return result.json.is_array() || result.json.is_object() ? feed(result.json.source())
                                                                     : feed(result.json.compact());
        } catch (const NotKept&) {
            if (!route.skip_endpoint()) throw;
        }
    }
}

}  // namespace chainkeep
