#pragma once

#include "execution/rpc_object.hpp"
#include "table/loader.hpp"

namespace chainkeep::execution {

/// The fields of a block's header, in the order that they are hashed.
struct Header {
    Hash parent_hash{};
    Hash ommers_hash{};
    Address miner{};
    Hash state_root{};
    Hash transactions_root{};
    Hash receipts_root{};
    ByteView logs_bloom;
    Uint256 difficulty;
    uint64_t number = 0;
    uint64_t gas_limit = 0;
    uint64_t gas_used = 0;
    uint64_t timestamp = 0;
    ByteView extra_data;
    /// Until Gnosis merged, the AuRa step and signature stood where these two do.
    std::optional<Hash> mix_hash;
    std::optional<ByteView> nonce;
    std::optional<uint64_t> aura_step;
    std::optional<ByteView> aura_signature;
    std::optional<Uint256> base_fee_per_gas;       // EIP-1559
    std::optional<Hash> withdrawals_root;          // EIP-4895
    std::optional<uint64_t> blob_gas_used;         // EIP-4844
    std::optional<uint64_t> excess_blob_gas;       // EIP-4844
    std::optional<Hash> parent_beacon_block_root;  // EIP-4788
    std::optional<Hash> requests_hash;             // EIP-7685
    std::optional<Hash> block_access_list_hash;    // EIP-7928
    std::optional<uint64_t> slot_number;           // EIP-7843

    /// As the node gives it.
    Hash hash{};

    void read_from(const RpcObject& json);
    Hash compute_hash() const;

    Link link() const { return {number, hash, parent_hash}; }
    Timestamp time() const { return {static_cast<int64_t>(timestamp)}; }
};

}  // namespace chainkeep::execution
