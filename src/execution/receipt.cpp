#include "execution/receipt.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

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
        if (log.address) entries.emplace_back(*log.address);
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

/// `l1FeeScalar` is a decimal fraction, such as "1.5".
std::optional<double> read_fraction(std::string_view text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    return error == std::errc{} && end == text.end() && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

const RollupReceipt* read_rollup(const RpcObject& json) {
    if (!json.has("l1Fee") && !json.has("gasUsedForL1")) return nullptr;
    auto* rollup = std::pmr::polymorphic_allocator<>(&json.arena()).new_object<RollupReceipt>();
    json.read("l1Fee", rollup->l1_fee);
    json.read("l1GasUsed", rollup->l1_gas_used);
    json.read("gasUsedForL1", rollup->gas_used_for_l1);
    L1FeeParameters& parameters = rollup->parameters;
    json.read("l1GasPrice", parameters.base_fee);
    json.read("l1BlobBaseFee", parameters.blob_base_fee);
    parameters.fee_scalar = json.text("l1FeeScalar").and_then(read_fraction);
    json.read("l1BaseFeeScalar", parameters.base_fee_scalar);
    json.read("l1BlobBaseFeeScalar", parameters.blob_base_fee_scalar);
    json.read("operatorFeeScalar", parameters.operator_fee_scalar);
    json.read("operatorFeeConstant", parameters.operator_fee_constant);
    return rollup;
}

/// The topics up to the first that cannot be read, and no more than a log can have.
std::span<const Hash> readable_topics(const RpcObject& json) {
    Hash* topics = std::pmr::polymorphic_allocator<Hash>(&json.arena()).allocate(Log::most_topics);
    size_t count = 0;
    const auto given = json.find<std::span<const std::optional<Hash>>>("topics");
    for (; given && count < std::min(Log::most_topics, given->size()) && (*given)[count]; ++count)
        std::construct_at(topics + count, *(*given)[count]);
    return {topics, count};
}

}  // namespace

void Log::read_from(const RpcObject& json) {
    json.expect("address", address);
    const bool has_topics = json.expect("topics", topics) && topics.size() <= most_topics;
    if (!has_topics && !json.is_tolerant()) throw BadData("a log has {} topics", topics.size());
    if (!has_topics) topics = readable_topics(json);
    json.expect("data", data);
    json.read("blockHash", block_hash);
    is_whole = address && has_topics && data;
}

void Log::append_rlp(std::string& out) const {
    rlp::append_list(out, address, topics, data);
}

void Receipt::read_from(const RpcObject& json) {
    json.expect("transactionHash", transaction_hash);
    json.read("blockHash", block_hash);
    json.read("status", status);
    // Some nodes put a stub in `root` where the chain has none.
    if (json.has_hex("root", sizeof(Hash))) json.read("root", state_root);
    json.expect("cumulativeGasUsed", cumulative_gas_used);
    json.expect("logs", logs);
    json.read("depositNonce", deposit_nonce);
    json.read("depositReceiptVersion", deposit_version);

    // The rest can be worked out, or done without.
    const RpcObject rest = json.tolerant();
    if (rest.has_hex("logsBloom", 256)) rest.expect("logsBloom", bloom);
    rest.read("gasUsed", gas_used);
    rest.read("effectiveGasPrice", effective_gas_price);
    rest.read("blobGasUsed", blob_gas_used);
    rest.read("blobGasPrice", blob_gas_price);
    rest.read("contractAddress", contract_address);
    rollup = read_rollup(rest);
}

void Receipt::encode(std::string& out, TransactionType type, ReceiptForm form, Bloom source) const {
    if (type != TransactionType::legacy) out += static_cast<char>(type);
    const size_t start = out.size();
    form.state_root ? rlp::append(out, state_root) : rlp::append(out, status);
    if (source == Bloom::as_given && !bloom.empty()) {
        rlp::append(out, cumulative_gas_used, bloom, logs);
    } else {
        rlp::append(out, cumulative_gas_used, bloom_of(known_logs()), logs);
    }
    if (deposit_version || form.bare_deposit_nonce) rlp::append(out, deposit_nonce, deposit_version);
    rlp::close_list(out, start);
}

}  // namespace chainkeep::execution
