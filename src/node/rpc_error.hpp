#pragma once

#include <cstdint>
#include <string_view>

namespace chainkeep {

/// What a JSON-RPC error means for us. Nodes and providers agree on few codes, so the words count too.
enum class RpcFault : uint8_t {
    rate_limited,
    /// The batch, or its reply.
    too_large,
    /// Of `eth_getLogs`: its range of blocks, and the logs in that range.
    too_wide,
    too_many,
    /// The node has dropped that part of its history.
    pruned,
    /// The method is missing or blocked.
    unsupported,
    /// The node does not have that, and does not say why.
    not_found,
    bad_params,
    other,
};

/// `code` is the error's, or else the HTTP status.
RpcFault classify(int64_t code, std::string_view message);

/// Whether an error for the tag `finalized` says that the node has no such tag. Any other may pass.
bool refuses_finalized_tag(RpcFault fault, std::string_view message);

}  // namespace chainkeep
