#include "node/logs/deployment.hpp"

#include "base/stop.hpp"
#include "codec/hex.hpp"
#include "node/rpc_calls.hpp"

namespace chainkeep {
namespace {

/// An error may pass, and a wrong guess here costs a scan of the whole chain.
constexpr size_t errors_to_believe = 3;

bool has_code(Route& route, const Address& address, Position block) {
    return route.retry(fmt::format("the code of {}", to_hex(address)), [&] {
        for (size_t errors = 1;; ++errors) {
            const RpcAnswer answer =
                call(route, "eth_getCode", fmt::format(R"(["{}","{:#x}"])", to_hex(address), block));
            if (!answer.fault && !answer.is_null()) return answer.result.json.text().size() > 2;
            if (errors == errors_to_believe)
                throw UnknownDeployment("the node has no state for block {}: {}", block,
                                        answer.fault ? answer.error : "it answers null");
            sleep_seconds(backoff_seconds(errors, 0), route.stop());
        }
    });
}

}  // namespace

Position find_deployment(ExecutionNodes& nodes, const std::vector<Address>& addresses, const RetryBudget& budget) {
    Route route = nodes.route_to_head(budget);
    const Position head = route.view().head.position;
    Position first = head + 1;
    for (const Address& address : addresses) {
        if (first > 0 && has_code(route, address, first - 1)) {
            first = bisect({0, first - 1}, [&](Position block) { return has_code(route, address, block); });
        } else if (first > head || !has_code(route, address, head)) {
            // It may have been destroyed, or the address may be mistyped.
            throw UnknownDeployment("{} has no code now", to_hex(address));
        }
    }
    return first;
}

}  // namespace chainkeep
