#pragma once

#include "execution/rpc_object.hpp"
#include "table/record.hpp"

namespace chainkeep::execution {

/// The fields of a block's header, in the order that they are hashed. Ethereum's all have those up to the seal.
struct Header {
    Hash parent_hash{};
    std::optional<Hash> ommers_hash;
    std::optional<Address> miner;
    std::optional<Hash> state_root;
    std::optional<Hash> transactions_root;
    std::optional<Hash> receipts_root;
    std::optional<ByteView> logs_bloom;
    std::optional<Uint256> difficulty;
    uint64_t number = 0;
    std::optional<uint64_t> gas_limit;
    std::optional<uint64_t> gas_used;
    uint64_t timestamp = 0;
    std::optional<ByteView> extra_data;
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
    /// Throws BadData for a number or a time that no store could hold.
    void check_bounds() const;
    Hash compute_hash() const;
    /// Whether it gives its hash. If it does so only without what nodes are known to change or add, it is left so.
    bool fit_to_hash();

    Link link() const { return {number, hash, parent_hash}; }
    Timestamp time() const { return {static_cast<int64_t>(timestamp)}; }
};

}  // namespace chainkeep::execution
