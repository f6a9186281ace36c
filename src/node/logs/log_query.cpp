#include "node/logs/log_query.hpp"

#include "codec/hex.hpp"
#include "node/execution_api.hpp"

namespace chainkeep {

std::vector<RpcAnswer> send_queries(Route& route, std::span<const LogQuery> queries, const execution::Chain& chain,
                                    Headers* headers) {
    const Position last =
        std::ranges::max(queries, {}, [](const LogQuery& query) { return query.range.end; }).range.end - 1;
    RpcCalls calls(route);
    std::vector<RpcCalls::Id> ids;
    if (headers != nullptr)
        ids.push_back(calls.add(0, "eth_getBlockByNumber", fmt::format(R"(["{:#x}",false])", last)));
    for (const LogQuery& query : queries)
        ids.push_back(calls.add(0, "eth_getLogs", query.filter->to_params(query.range)));
    std::vector<RpcAnswer> answers;
    for (const RpcCalls::Id& id : ids) {
        while (!calls.is_answered(id)) calls.exchange(Wait::for_a_reply);
        answers.push_back(calls.take(id));
    }
    if (headers != nullptr) {
        if (answers.front().is_null()) throw Retryable("the backend that answered lacks block {}", last);
        headers->add(header_numbered(std::move(answers.front()), last, chain));
        answers.erase(answers.begin());
    }
    return answers;
}

execution::LogsByBlock read_answer(const LogQuery& query, RpcAnswer answer) {
    execution::LogsByBlock blocks = execution::read_rpc_logs(std::move(answer).value().json);
    for (const auto& [number, block] : blocks) {
        if (!query.range.contains(number)) throw BadData("it gave a log of block {}, which was not asked for", number);
        for (const execution::EventLog& log : block.logs) {
            if (!query.filter->passes(log))
                throw BadData("it gave a log of {} that does not fit the filter", to_hex(log.address));
        }
    }
    return blocks;
}

size_t count_logs(const execution::LogsByBlock& blocks) {
    size_t count = 0;
    for (const execution::BlockLogs& block : blocks | std::views::values) count += block.logs.size();
    return count;
}

execution::BlockLogs logs_from_receipts(ExecutionNodes& nodes, Route& route, Position number) {
    const auto record = nodes.lone_block(route, number);
    return execution::logs_of(dynamic_cast<const execution::BlockRecord&>(*record).block());
}

}  // namespace chainkeep
