#include "execution/transaction.hpp"

#include <array>
#include <utility>

#include "codec/hash.hpp"
#include "codec/rlp.hpp"

namespace chainkeep::execution {
namespace {

using enum TransactionType;

/// No EIP-2718 type is this high.
constexpr TransactionType unreadable_type{0xff};
/// `ArbosAddress` in Nitro, which is both parties of an internal transaction.
const Address arbos = from_hex<20>("0x00000000000000000000000000000000000a4b05");

/// Half the order of secp256k1. EIP-2 allows no higher `s`.
const Uint256 highest_s = Uint256::from_hex("0x7fffffffffffffffffffffffffffffff5d576e7357a4501ddfe92f46681b20a0");

/// A typed transaction may come without `yParity`, and then with `v` in any of the legacy forms.
bool read_y_parity(const RpcObject& json, uint64_t& y_parity) {
    if (json.has("yParity")) return json.expect("yParity", y_parity);
    const bool has_v = json.expect("v", y_parity);
    if (y_parity >= 27) y_parity = (y_parity + 1) % 2;
    return has_v;
}

/// False if a field is lacking.
bool read_signed(const RpcObject& json, RpcTransaction& tx) {
    bool whole = json.expect("r", tx.signature.r);
    whole &= json.expect("s", tx.signature.s);
    if (tx.type < dynamic_fee) {
        json.expect("gasPrice", tx.gas_price);
        whole &= tx.gas_price.has_value();
    } else {
        json.expect("maxPriorityFeePerGas", tx.max_priority_fee_per_gas);
        json.expect("maxFeePerGas", tx.max_fee_per_gas);
        whole &= tx.max_priority_fee_per_gas && tx.max_fee_per_gas;
    }
    if (tx.type == legacy) {
        if (!json.expect("v", tx.signature.y_parity)) {
            json.read("chainId", tx.chain_id);
            return false;
        }
        tx.split_legacy_v();
        return whole;
    }
    whole &= read_y_parity(json, tx.signature.y_parity);
    json.tolerant().read("chainId", tx.chain_id);
    json.read("accessList", tx.access_list);
    if (!json.has("accessList")) tx.access_list.emplace();
    if (tx.type == blob) {
        json.expect("maxFeePerBlobGas", tx.max_fee_per_blob_gas);
        whole &= json.expect("blobVersionedHashes", tx.blob_versioned_hashes) && tx.max_fee_per_blob_gas;
    }
    if (tx.type == set_code) whole &= json.expect("authorizationList", tx.authorizations);
    return whole && tx.access_list;
}

/// False if a field is lacking.
bool read_deposit(const RpcObject& json, RpcTransaction& tx) {
    json.expect("from", tx.from);
    Deposit deposit{.mint = json.find<Uint256>("mint").value_or(Uint256()),
                    .is_system = json.find<bool>("isSystemTx").value_or(false)};
    if (json.expect("sourceHash", deposit.source_hash)) tx.deposit = deposit;
    return tx.deposit && tx.from;
}

void read_type(const RpcObject& json, RpcTransaction& tx) {
    json.read("type", tx.type_number);
    if (!json.has("type")) tx.type_number = 0;
    if (tx.type_number > 0xffU && !json.is_tolerant()) throw BadData("type {:#x} is more than a byte", *tx.type_number);
    tx.type =
        tx.type_number && tx.type_number <= 0xffU ? static_cast<TransactionType>(*tx.type_number) : unreadable_type;
}

/// Each undoes one way in which nodes tell a transaction otherwise than it was hashed. False if it changes nothing.
using Correction = bool (*)(RpcTransaction&, uint64_t chain_id);
constexpr auto corrections = std::to_array<Correction>({
    // A chain id that is missing or wrong.
    [](RpcTransaction& tx, uint64_t chain_id) { return std::exchange(tx.chain_id, chain_id) != chain_id; },
    // The zero address as the recipient of a creation.
    [](RpcTransaction& tx, uint64_t) { return std::exchange(tx.to, std::nullopt) == Address{}; },
    // A legacy `v` that is the bare parity.
    [](RpcTransaction& tx, uint64_t) {
        if (tx.type != legacy || tx.legacy_v() > 1) return false;
        tx.signature.y_parity = tx.legacy_v();
        return true;
    },
});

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
    signature = {json.get<uint64_t>(json.has("yParity") ? "yParity" : "v"), json.get<Uint256>("r"),
                 json.get<Uint256>("s")};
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
    read_type(json, *this);
    json.read("hash", hash);
    const RpcObject if_there = json.tolerant();
    if_there.read("from", from);

    // Only a type that we know can be said to lack a field.
    const RpcObject& call = is_signed() || type == op_deposit ? json : if_there;
    if (const auto written = json.text("to"); written != "" && written != "0x") call.read("to", to);
    has_gas = call.expect("gas", gas);
    has_value = call.expect("value", value);
    has_input =
        (has_known_type() ? json : if_there).expect(json.has("data") && !json.has("input") ? "data" : "input", input);
    has_nonce = (is_signed() ? json : if_there).expect("nonce", nonce);
    const bool has_call = has_gas && has_value && has_input;
    if (is_signed()) {
        is_encodable = read_signed(json, *this) && has_call && has_nonce;
        return;
    }

    if_there.read("chainId", chain_id);
    if_there.read("gasPrice", gas_price);
    is_encodable = type == op_deposit ? read_deposit(json, *this) && has_call : has_known_type() && has_input;
}

bool RpcTransaction::has_known_type() const {
    return is_signed() || type == op_deposit || type == op_post_execution || type == arbitrum_internal;
}

void RpcTransaction::encode(std::string& out) const {
    if (type != legacy) out += static_cast<char>(type);
    // "Post-Execution Transactions" in the OP-stack specs: the input is RLP already.
    if (type == op_post_execution) {
        out += as_text(input);
        return;
    }
    const size_t start = out.size();
    const ByteView recipient = to ? ByteView(*to) : ByteView();
    if (deposit) {
        rlp::append(out, deposit->source_hash, from, recipient, deposit->mint, value, gas, uint64_t{deposit->is_system},
                    input);
    } else if (type == arbitrum_internal) {
        rlp::append(out, chain_id, input);
    } else {
        if (type != legacy) rlp::append(out, chain_id.value_or(0));
        rlp::append(out, nonce, gas_price, max_priority_fee_per_gas, max_fee_per_gas, gas, recipient, value, input,
                    access_list);
        if (type == blob) rlp::append(out, max_fee_per_blob_gas, blob_versioned_hashes);
        if (type == set_code) rlp::append(out, authorizations);
        rlp::append(out, type == legacy ? legacy_v() : signature.y_parity, signature.r, signature.s);
    }
    rlp::close_list(out, start);
}

bool RpcTransaction::fit_to_hash(uint64_t network_chain_id) {
    for (unsigned chosen = 1; chosen < 1U << corrections.size(); ++chosen) {
        RpcTransaction tried = *this;
        bool all_apply = true;
        // From the last, as the form of `v` must be put right before a chain id is added to it.
        for (size_t i = corrections.size(); all_apply && i-- > 0;) {
            if ((chosen >> i & 1) != 0) all_apply = corrections.at(i)(tried, network_chain_id);
        }
        if (!all_apply) continue;
        std::string encoded;
        tried.encode(encoded);
        if (keccak256(as_bytes(encoded)) != hash) continue;
        *this = std::move(tried);
        return true;
    }
    return false;
}

void RpcTransaction::accept(ByteView encoding) {
    proven_encoding = encoding;
    if (is_signed()) return;
    if (type != arbitrum_internal) chain_id.reset();
    gas_price.emplace();
    if (type == op_deposit) return;
    from = type == arbitrum_internal ? arbos : Address{};
    to = type == arbitrum_internal ? std::optional(arbos) : std::nullopt;
    has_nonce = type == arbitrum_internal;
    has_gas = has_value = true;
    nonce = gas = 0;
    value = {};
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
