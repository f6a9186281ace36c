#pragma once

#include "node/logs/headers.hpp"
#include "node/logs/log_endpoints.hpp"
#include "node/rpc_calls.hpp"

namespace chainkeep {

/// One `eth_getLogs`.
struct LogQuery {
    const execution::LogFilter* filter = nullptr;
    Range range;
};

/// Sends queries to the route's endpoint in one batch. With `headers`, the header of their last block goes first, since
/// a backend that lacks that block may answer with too few logs. Throws Retryable.
std::vector<RpcAnswer> send_queries(Route& route, std::span<const LogQuery> queries, const execution::Chain& chain,
                                    Headers* headers);

/// The logs of an answer. Throws Retryable for an error, and BadData unless each log fits the query.
execution::LogsByBlock read_answer(const LogQuery& query, RpcAnswer answer);

size_t count_logs(const execution::LogsByBlock& blocks);

/// The logs of one block's checked receipts.
execution::BlockLogs logs_from_receipts(ExecutionNodes& nodes, Route& route, Position number);

}  // namespace chainkeep
