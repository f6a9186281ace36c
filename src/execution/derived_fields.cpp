#include "execution/derived_fields.hpp"

#include <algorithm>

#include "codec/hash.hpp"
#include "codec/rlp.hpp"
#include "execution/block.hpp"
#include "execution/wide_integer.hpp"

namespace chainkeep::execution {
namespace {

/// EIP-4844.
constexpr uint64_t gas_per_blob = 1 << 17;

template <class Value>
std::optional<Value> first_of(const std::optional<Value>& best, const std::optional<Value>& otherwise) {
    return best ? best : otherwise;
}

/// Some chains give their system transactions a placeholder such as `r = 1`, from which a stranger's address would be
/// recovered. No signing gives an `r` of half its length.
bool has_real_signature(const RpcTransaction& tx, Family family) {
    if (!tx.is_signed() || !tx.is_proven()) return false;
    const auto high_half = ByteView(tx.signature.r.big_endian).first(16);
    return family != Family::unknown || std::ranges::any_of(high_half, [](uint8_t byte) { return byte != 0; });
}

/// Even where senders are not wanted, a creation's address needs its own, and so does one that the node left out.
std::vector<std::optional<Address>> signers_of(const Block& block, Senders senders) {
    std::vector<size_t> places;
    std::vector<Transaction> decoded;
    decoded.reserve(senders == Senders::recovered ? block.transactions.size() : 0);
    for (size_t i = 0; i < block.transactions.size(); ++i) {
        const RpcTransaction& tx = block.transactions[i];
        if ((senders == Senders::as_given && tx.to && tx.from) || !has_real_signature(tx, block.family())) continue;
        places.push_back(i);
        decoded.push_back(decode_transaction(tx.proven_encoding));
    }
    std::vector<const Transaction*> batch(decoded.size());
    std::ranges::transform(decoded, batch.begin(), [](const Transaction& tx) { return &tx; });
    const auto recovered = recover_senders(batch);
    std::vector<std::optional<Address>> signers(block.transactions.size());
    for (size_t i = 0; i < places.size(); ++i) signers[places[i]] = recovered[i];
    return signers;
}

std::optional<Address> contract_address(const Block& block, size_t index, const std::optional<Address>& signer) {
    const RpcTransaction& tx = block.transactions[index];
    const Receipt& receipt = block.receipts[index];
    // Only a block that is Ethereum's in every hash shows that an unknown chain makes addresses as Ethereum does.
    if (!tx.is_proven() || (block.family() == Family::unknown && block.unverified_reason))
        return receipt.contract_address;
    if (tx.to || tx.type == op_post_execution) return std::nullopt;
    // Clients differ on whether a creation that failed has an address, and neither answer is wrong.
    if (receipt.status == 0U && !receipt.contract_address && !block.is_from_rlp) return std::nullopt;
    if (signer) return created_address(*signer, tx.nonce);
    if (tx.deposit && receipt.deposit_nonce) return created_address(*tx.from, *receipt.deposit_nonce);
    return receipt.contract_address;
}

/// Whether the proven receipts' cumulative gas adds up each one's gas. An unknown chain's must show that it does.
bool has_running_gas(const Block& block) {
    const auto proven = std::span(block.receipts).first(block.proven_receipts);
    if (proven.empty() || !std::ranges::is_sorted(proven, {}, &Receipt::cumulative_gas_used)) return false;
    return block.family() != Family::unknown || proven.back().cumulative_gas_used == block.header.gas_used;
}

/// EIP-1559.
std::optional<Uint256> ethereum_price(const RpcTransaction& tx, const Header& header) {
    const bool has_caps = tx.max_fee_per_gas && tx.max_priority_fee_per_gas && header.base_fee_per_gas;
    return has_caps ? tx.effective_gas_price(*header.base_fee_per_gas) : tx.gas_price;
}

/// Nitro charges the base fee alone, unless its header says that it collects tips. The layout is that of
/// `DeserializeHeaderExtraInformation` in its go-ethereum.
bool is_nitro_without_tips(const Header& header) {
    if (!header.base_fee_per_gas || !header.mix_hash || header.difficulty != Uint256::of(1)) return false;
    constexpr uint64_t arbos_version_with_tips = 9;
    const ByteView info = *header.mix_hash;
    return uint64_from_big_endian(info.subspan(16, 8)) != arbos_version_with_tips && (info[25] & 1) == 0;
}

/// Nothing where we do not know the chain's rule.
std::optional<Uint256> price_by_rule(const Block& block, const RpcTransaction& tx) {
    switch (block.family()) {
        case Family::unknown: return std::nullopt;
        case Family::arbitrum:
            return is_nitro_without_tips(block.header) ? block.header.base_fee_per_gas : std::nullopt;
        default: return tx.is_proven() ? ethereum_price(tx, block.header) : std::nullopt;
    }
}

void add_gas_prices(DerivedFields& fields, const Block& block, size_t index) {
    const RpcTransaction& tx = block.transactions[index];
    fields.effective_gas_price = first_of(price_by_rule(block, tx), block.receipts[index].effective_gas_price);
    // Polygon's state sync pays nothing, whatever price a node makes up for its receipt.
    const bool is_state_sync = block.family() == Family::polygon && !tx.is_proven();
    fields.gas_price =
        fields.effective_gas_price && !is_state_sync ? fields.effective_gas_price : ethereum_price(tx, block.header);
}

std::optional<Uint256> blob_price_by_rule(const Block& block) {
    const auto rule = block.chain.blob_fee_rule_at(block.header.timestamp);
    if (!rule || !block.header.excess_blob_gas || block.header.blob_gas_used == 0U) return std::nullopt;
    return blob_base_fee(*block.header.excess_blob_gas, *rule);
}

}  // namespace

Address created_address(const Address& sender, uint64_t nonce) {
    std::string encoded;
    rlp::append_list(encoded, sender, nonce);
    const Hash hash = keccak256(as_bytes(encoded));
    Address address;
    std::ranges::copy(ByteView(hash).last(address.size()), address.begin());
    return address;
}

std::optional<Uint256> blob_base_fee(uint64_t excess_blob_gas, BlobFeeRule rule) {
    // The fee grows as e to this power, and e^178 passes 256 bits.
    if (excess_blob_gas / rule.update_fraction >= 178) return std::nullopt;
    Wide sum = 0;
    Wide term = Wide(rule.min_base_fee) * rule.update_fraction;
    for (uint64_t i = 1; term != 0; ++i) {
        sum += term;
        term = term * excess_blob_gas / (rule.update_fraction * i);
    }
    return narrow(sum / rule.update_fraction);
}

std::vector<DerivedFields> derive_fields(const Block& block, Senders senders) {
    const auto signers = signers_of(block, senders);
    const size_t running = has_running_gas(block) ? block.proven_receipts : 0;
    const auto blob_price = blob_price_by_rule(block);
    std::vector<DerivedFields> all(block.transactions.size());
    for (size_t i = 0; i < all.size(); ++i) {
        const RpcTransaction& tx = block.transactions[i];
        const Receipt& receipt = block.receipts[i];
        DerivedFields& fields = all[i];
        fields.from = senders == Senders::recovered ? first_of(signers[i], tx.from) : first_of(tx.from, signers[i]);
        if (tx.has_nonce) fields.nonce = tx.nonce;
        if (tx.deposit) fields.nonce = first_of(receipt.deposit_nonce, fields.nonce);
        fields.contract_address = contract_address(block, i, signers[i]);
        fields.gas_used = receipt.gas_used;
        if (i < running)
            fields.gas_used = *receipt.cumulative_gas_used - (i == 0 ? 0 : *block.receipts[i - 1].cumulative_gas_used);
        add_gas_prices(fields, block, i);
        // Some chains put other numbers in the blob fields of other types' receipts.
        if (tx.type != TransactionType::blob) continue;
        fields.blob_gas_used = receipt.blob_gas_used;
        if (tx.is_proven()) fields.blob_gas_used = gas_per_blob * tx.blob_versioned_hashes.size();
        fields.blob_gas_price = first_of(blob_price, receipt.blob_gas_price);
    }
    return all;
}

}  // namespace chainkeep::execution
