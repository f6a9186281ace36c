#include "execution/header.hpp"

#include <utility>

#include "codec/hash.hpp"
#include "codec/rlp.hpp"

namespace chainkeep::execution {
namespace {

constexpr FixedBytes<8> zero_nonce{};

/// Erigon sends the AuRa seal beside a zero mix hash and nonce, and Nethermind under other names in their place.
void read_seal(const RpcObject& json, Header& header) {
    const bool erigon = json.has("auraSeal");
    if ((erigon || json.has("step")) && header.difficulty != Uint256{}) {
        json.expect(erigon ? "auraStep" : "step", header.aura_step);
        json.expect(erigon ? "auraSeal" : "signature", header.aura_signature);
        return;
    }
    json.read("mixHash", header.mix_hash);
    // Some nodes write the nonce as a quantity.
    const size_t written = json.text("nonce").value_or("").size();
    if (written <= 2 || written >= 2 + 2 * zero_nonce.size()) return json.read("nonce", header.nonce);
    if (const auto nonce = json.find<FixedBytes<8>>("nonce"))
        header.nonce = *std::pmr::polymorphic_allocator<>(&json.arena()).new_object<FixedBytes<8>>(*nonce);
}

/// Takes off the last field that a fork added. False if there is none.
bool drop_newest_field(Header& header) {
    const auto drop = [](auto& field) { return std::exchange(field, std::nullopt).has_value(); };
    return drop(header.slot_number) || drop(header.block_access_list_hash) || drop(header.requests_hash) ||
           drop(header.parent_beacon_block_root) || drop(header.excess_blob_gas) || drop(header.blob_gas_used) ||
           drop(header.withdrawals_root) || drop(header.base_fee_per_gas);
}

/// Nodes leave out the fields that proof of stake made constant (EIP-3675).
void fill_constants(Header& header) {
    if (!header.ommers_hash) header.ommers_hash = keccak256(as_bytes(rlp::list_header(0)));
    if (!header.difficulty) header.difficulty.emplace();
    if (!header.extra_data) header.extra_data.emplace();
    if (header.aura_step) return;
    if (!header.mix_hash) header.mix_hash.emplace();
    if (!header.nonce) header.nonce = zero_nonce;
}

}  // namespace

void Header::read_from(const RpcObject& json) {
    json.read("hash", hash);
    json.read("number", number);
    json.read("timestamp", timestamp);
    if (number == 0) {
        json.expect("parentHash", parent_hash);
    } else {
        json.read("parentHash", parent_hash);
    }
    json.read("sha3Uncles", ommers_hash);
    json.expect("miner", miner);
    json.expect("stateRoot", state_root);
    json.expect("transactionsRoot", transactions_root);
    json.expect("receiptsRoot", receipts_root);
    json.expect("logsBloom", logs_bloom);
    json.read("difficulty", difficulty);
    json.expect("gasLimit", gas_limit);
    json.expect("gasUsed", gas_used);
    json.read("extraData", extra_data);
    read_seal(json, *this);
    json.read("baseFeePerGas", base_fee_per_gas);
    json.read("withdrawalsRoot", withdrawals_root);
    json.read("blobGasUsed", blob_gas_used);
    json.read("excessBlobGas", excess_blob_gas);
    json.read("parentBeaconBlockRoot", parent_beacon_block_root);
    json.read("requestsHash", requests_hash);
    json.read("blockAccessListHash", block_access_list_hash);
    json.read("slotNumber", slot_number);
    check_bounds();
}

void Header::check_bounds() const {
    if (number >= no_end) throw BadData("number {} is no block's", number);
    if (timestamp > last_unix_second) throw BadData("timestamp {} is no date", timestamp);
}

Hash Header::compute_hash() const {
    std::string encoded;
    rlp::append(encoded, parent_hash, ommers_hash, miner, state_root, transactions_root, receipts_root, logs_bloom,
                difficulty, number, gas_limit, gas_used, timestamp, extra_data, mix_hash, nonce, aura_step,
                aura_signature, base_fee_per_gas, withdrawals_root, blob_gas_used, excess_blob_gas,
                parent_beacon_block_root, requests_hash, block_access_list_hash, slot_number);
    rlp::close_list(encoded, 0);
    return keccak256(as_bytes(encoded));
}

bool Header::fit_to_hash() {
    if (compute_hash() == hash) return true;
    // On Polygon and under Clique the header's miner is zeros, and some nodes put the sealer there.
    for (const auto& tried_miner : {miner, std::optional(Address{})}) {
        Header tried = *this;
        tried.miner = tried_miner;
        fill_constants(tried);
        // Some nodes give a block the fields of later forks, with zeros in them.
        do {
            if (tried.compute_hash() != hash) continue;
            *this = tried;
            return true;
        } while (drop_newest_field(tried));
    }
    return false;
}

}  // namespace chainkeep::execution
