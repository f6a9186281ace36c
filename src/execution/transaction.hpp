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

/// A transaction as a node describes it. Of an unknown type, it has the fields that the node gave.
struct RpcTransaction : Transaction {
    Hash hash{};
    Address from{};
    bool has_nonce = false;
    std::optional<std::vector<Access>> access_list;
    std::vector<Authorization> authorizations;
    std::optional<Deposit> deposit;

    void read_from(const RpcObject& json);

    bool has_known_encoding() const;
    /// Appends the bytes that its hash and the transactions root are of.
    void encode(std::string& out) const;
    std::optional<std::string> access_list_json() const;
};

}  // namespace chainkeep::execution
