#include "execution/receipt.hpp"

#include <algorithm>

#include "codec/hash.hpp"
#include "codec/rlp.hpp"

namespace chainkeep::execution {
namespace {

/// Section 4.4.1 of the Yellow Paper: three bits for each address and topic.
FixedBytes<256> bloom_of(std::span<const Log> logs) {
    FixedBytes<256> bloom{};
    if (logs.empty()) return bloom;
    std::vector<ByteView> entries;
    entries.reserve(4 * logs.size());
    for (const Log& log : logs) {
        entries.emplace_back(log.address);
        entries.append_range(log.topics);
    }
    for (const Hash& hash : keccak256_each(entries)) {
        for (size_t i = 0; i < 6; i += 2) {
            const unsigned bit = (hash[i] << 8 | hash[i + 1]) & 2047;
            bloom[255 - bit / 8] |= static_cast<uint8_t>(1 << bit % 8);
        }
    }
    return bloom;
}

}  // namespace

void Log::read_from(const RpcObject& json) {
    json.read("address", address);
    json.read("topics", topics);
    json.read("data", data);
    json.read("blockHash", block_hash);
    if (topics.size() > 4) throw BadData("a log has {} topics", topics.size());
}

void Log::append_rlp(std::string& out) const {
    rlp::append_list(out, address, topics, data);
}

void Receipt::read_from(const RpcObject& json) {
    json.read("transactionHash", transaction_hash);
    json.read("blockHash", block_hash);
    json.read("status", status);
    // Some nodes put a stub in `root` where the chain has none.
    if (const auto root = json.find<ByteView>("root"); root && root->size() == sizeof(Hash))
        json.read("root", state_root);
    json.read("cumulativeGasUsed", cumulative_gas_used);
    if (json.has_hex("logsBloom", 256)) json.read("logsBloom", bloom);
    json.read("logs", logs);
    json.read("depositNonce", deposit_nonce);
    json.read("depositReceiptVersion", deposit_version);
    json.read("gasUsed", gas_used);
    json.read("effectiveGasPrice", effective_gas_price);
    json.read("blobGasUsed", blob_gas_used);
    json.read("blobGasPrice", blob_gas_price);
    json.read("contractAddress", contract_address);
}

void Receipt::encode(std::string& out, TransactionType type, ReceiptForm form, Bloom source) const {
    if (type != TransactionType::legacy) out += static_cast<char>(type);
    const size_t start = out.size();
    form.state_root ? rlp::append(out, state_root) : rlp::append(out, status);
    if (source == Bloom::as_given && !bloom.empty()) {
        rlp::append(out, cumulative_gas_used, bloom, logs);
    } else {
        rlp::append(out, cumulative_gas_used, bloom_of(logs), logs);
    }
    if (deposit_version || form.bare_deposit_nonce) rlp::append(out, deposit_nonce, deposit_version);
    rlp::close_list(out, start);
}

}  // namespace chainkeep::execution
