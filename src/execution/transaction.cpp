#include "execution/transaction.hpp"

#include "codec/hash.hpp"
#include "codec/rlp.hpp"

namespace chainkeep::execution {
namespace {

using enum TransactionType;

constexpr TransactionType op_deposit{0x7e};
/// The system transaction that starts each Arbitrum block.
constexpr TransactionType arbitrum_internal{0x6a};

/// Half the order of secp256k1. EIP-2 allows no higher `s`.
const Uint256 highest_s = Uint256::from_hex("0x7fffffffffffffffffffffffffffffff5d576e7357a4501ddfe92f46681b20a0");

Signature read_signature(const RpcObject& json, uint64_t y_parity) {
    return {y_parity, json.get<Uint256>("r"), json.get<Uint256>("s")};
}

/// A typed transaction may come without `yParity`, and then with `v` in any of the legacy forms.
uint64_t read_y_parity(const RpcObject& json) {
    if (const auto parity = json.find<uint64_t>("yParity")) return *parity;
    const auto v = json.get<uint64_t>("v");
    return v < 27 ? v : (v + 1) % 2;
}

void read_known(const RpcObject& json, RpcTransaction& tx) {
    if (tx.type < dynamic_fee) {
        tx.gas_price = json.get<Uint256>("gasPrice");
    } else {
        tx.max_priority_fee_per_gas = json.get<Uint256>("maxPriorityFeePerGas");
        tx.max_fee_per_gas = json.get<Uint256>("maxFeePerGas");
    }
    if (tx.type == legacy) {
        tx.signature = read_signature(json, json.get<uint64_t>("v"));
        return tx.split_legacy_v();
    }
    tx.signature = read_signature(json, read_y_parity(json));
    tx.chain_id = json.get<uint64_t>("chainId");
    tx.access_list = json.find<std::vector<Access>>("accessList").value_or(std::vector<Access>());
    if (tx.type == blob) {
        tx.max_fee_per_blob_gas = json.get<Uint256>("maxFeePerBlobGas");
        json.read("blobVersionedHashes", tx.blob_versioned_hashes);
    }
    if (tx.type == set_code) json.read("authorizationList", tx.authorizations);
}

std::optional<Address> read_recipient(const RpcObject& json) {
    return json.find<ByteView>("to").value_or(ByteView()).empty() ? std::nullopt : json.find<Address>("to");
}

}  // namespace

void Access::read_from(const RpcObject& json) {
    json.read("address", address);
    storage_keys = json.find<std::vector<Hash>>("storageKeys").value_or(std::vector<Hash>());
}

void Access::append_rlp(std::string& out) const {
    rlp::append_list(out, address, storage_keys);
}

void Authorization::read_from(const RpcObject& json) {
    json.read("chainId", chain_id);
    json.read("address", address);
    json.read("nonce", nonce);
    signature = read_signature(json, json.get<uint64_t>(json.has("yParity") ? "yParity" : "v"));
}

void Authorization::append_rlp(std::string& out) const {
    rlp::append_list(out, chain_id, address, nonce, signature.y_parity, signature.r, signature.s);
}

std::optional<Address> Authorization::recover_authority() const {
    if (signature.s > highest_s) return std::nullopt;
    std::string message = "\x05";
    rlp::append_list(message, chain_id, address, nonce);
    return recover_signer(keccak256(as_bytes(message)), signature);
}

void RpcTransaction::read_from(const RpcObject& json) {
    const uint64_t type_number = json.find<uint64_t>("type").value_or(0);
    if (type_number > 0xff) throw BadData("type {:#x} is more than a byte", type_number);
    type = static_cast<TransactionType>(type_number);
    json.read("hash", hash);
    json.read("from", from);
    to = read_recipient(json);
    json.read("gas", gas);
    json.read("value", value);
    json.read("input", input);
    has_nonce = type <= set_code || json.has("nonce");
    if (has_nonce) json.read("nonce", nonce);
    if (type <= set_code) return read_known(json, *this);

    json.read("chainId", chain_id);
    json.read("gasPrice", gas_price);
    if (type == op_deposit && json.has("sourceHash")) {
        deposit = Deposit{json.get<Hash>("sourceHash"), json.find<Uint256>("mint").value_or(Uint256()),
                          json.find<bool>("isSystemTx").value_or(false)};
    }
}

bool RpcTransaction::has_known_encoding() const {
    return type <= set_code || deposit || type == arbitrum_internal;
}

void RpcTransaction::encode(std::string& out) const {
    if (type != legacy) out += static_cast<char>(type);
    const size_t start = out.size();
    const ByteView recipient = to ? ByteView(*to) : ByteView();
    if (deposit) {
        rlp::append(out, deposit->source_hash, from, recipient, deposit->mint, value, gas, uint64_t{deposit->is_system},
                    input);
    } else if (type == arbitrum_internal) {
        rlp::append(out, chain_id, input);
    } else {
        if (type != legacy) rlp::append(out, chain_id);
        rlp::append(out, nonce, gas_price, max_priority_fee_per_gas, max_fee_per_gas, gas, recipient, value, input,
                    access_list);
        if (type == blob) rlp::append(out, max_fee_per_blob_gas, blob_versioned_hashes);
        if (type == set_code) rlp::append(out, authorizations);
        rlp::append(out, type == legacy ? legacy_v() : signature.y_parity, signature.r, signature.s);
    }
    rlp::close_list(out, start);
}

std::optional<std::string> RpcTransaction::access_list_json() const {
    if (!access_list) return std::nullopt;
    std::string json = "[";
    for (const Access& access : *access_list) {
        json += json.ends_with('[') ? R"({"address":")" : R"(,{"address":")";
        append_hex(json, access.address);
        json += R"(","storageKeys":[)";
        for (const Hash& key : access.storage_keys) {
            json += json.ends_with('[') ? "\"" : ",\"";
            append_hex(json, key);
            json += '"';
        }
        json += "]}";
    }
    json += ']';
    return json;
}

}  // namespace chainkeep::execution
