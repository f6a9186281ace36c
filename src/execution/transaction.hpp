#pragma once

#include "codec/transaction.hpp"
#include "execution/rpc_object.hpp"

namespace chainkeep::execution {

/// An entry of an EIP-2930 access list.
struct Access {
    Address address{};
    std::vector<Hash> storage_keys;

    void read_from(const RpcObject& json);
    void append_rlp(std::string& out) const;
};

/// An EIP-7702 authorization. A block is valid even if its signature is junk.
struct Authorization {
    Uint256 chain_id;
    Address address{};
    uint64_t nonce = 0;
    Signature signature;

    void read_from(const RpcObject& json);
    void append_rlp(std::string& out) const;
    /// Nothing for a signature that the protocol would skip.
    std::optional<Address> recover_authority() const;
};

/// What an OP-stack deposit has in place of a signature.
struct Deposit {
    Hash source_hash{};
    Uint256 mint;
    bool is_system = false;
};

/// The system transaction that starts each Arbitrum block.
inline constexpr TransactionType arbitrum_internal{0x6a};
/// The sequencer's gas refunds, which may end an OP-stack block from Lagoon.
inline constexpr TransactionType op_post_execution{0x7d};
inline constexpr TransactionType op_deposit{0x7e};

/// A transaction as a node describes it. Of an unknown type, it has the fields that the node gave.
struct RpcTransaction : Transaction {
    Hash hash{};
    /// As given, which `type` may be too small for.
    std::optional<uint64_t> type_number;
    std::optional<Address> from;
    bool has_nonce = false;
    bool has_gas = false;
    bool has_value = false;
    bool has_input = false;
    std::optional<std::vector<Access>> access_list;
    std::vector<Authorization> authorizations;
    std::optional<Deposit> deposit;
    /// It has every field that its type's encoding needs.
    bool is_encodable = false;
    /// Its encoding, once that is known to give its hash.
    ByteView proven_encoding;

    void read_from(const RpcObject& json);

    bool is_proven() const { return !proven_encoding.empty(); }
    bool is_signed() const { return type <= TransactionType::set_code; }
    bool has_known_type() const;
    /// Appends the bytes that its hash and the transactions root are of.
    void encode(std::string& out) const;
    /// Whether it gives its hash without what nodes are known to change or leave out. If so, it is left that way.
    bool fit_to_hash(uint64_t network_chain_id);
    /// Takes its encoding as proven, and sets the fields that its type fixes and nodes fill as they like.
    void accept(ByteView encoding);
    std::optional<std::string> access_list_json() const;
};

}  // namespace chainkeep::execution
