#include "execution/header.hpp"

#include "codec/hash.hpp"
#include "codec/rlp.hpp"

namespace chainkeep::execution {
namespace {

/// Erigon sends the AuRa seal beside a zero mix hash and nonce, and Nethermind under other names in their place.
void read_seal(const RpcObject& json, Header& header) {
    const bool erigon = json.has("auraSeal");
    if ((erigon || json.has("step")) && header.difficulty != Uint256{}) {
        header.aura_step = json.get<uint64_t>(erigon ? "auraStep" : "step");
        header.aura_signature = json.get<ByteView>(erigon ? "auraSeal" : "signature");
    } else {
        json.read("mixHash", header.mix_hash);
        json.read("nonce", header.nonce);
    }
}

}  // namespace

void Header::read_from(const RpcObject& json) {
    json.read("hash", hash);
    json.read("parentHash", parent_hash);
    json.read("sha3Uncles", ommers_hash);
    json.read("miner", miner);
    json.read("stateRoot", state_root);
    json.read("transactionsRoot", transactions_root);
    json.read("receiptsRoot", receipts_root);
    json.read("logsBloom", logs_bloom);
    json.read("difficulty", difficulty);
    json.read("number", number);
    json.read("gasLimit", gas_limit);
    json.read("gasUsed", gas_used);
    json.read("timestamp", timestamp);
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

}  // namespace chainkeep::execution
