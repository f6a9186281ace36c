#include "execution/token_transfer.hpp"

#include <algorithm>

#include "codec/hash.hpp"

namespace chainkeep::execution {
namespace {

constexpr size_t word_size = 32;

const Hash transfer = keccak256(as_bytes("Transfer(address,address,uint256)"));
const Hash transfer_single = keccak256(as_bytes("TransferSingle(address,address,address,uint256,uint256)"));
const Hash transfer_batch = keccak256(as_bytes("TransferBatch(address,address,address,uint256[],uint256[])"));

/// It logs transfers of ether in the layout of ERC-20 (EIP-7708).
const Address system_address = from_hex<20>("0xfffffffffffffffffffffffffffffffffffffffe");

std::optional<Address> address_in(const Hash& topic) {
    if (std::ranges::any_of(ByteView(topic).first(12), [](uint8_t byte) { return byte != 0; })) return std::nullopt;
    Address address;
    std::ranges::copy(ByteView(topic).last(address.size()), address.begin());
    return address;
}

Uint256 word(const Log& log, size_t index) {
    return Uint256::from_big_endian(log.data->subspan(index * word_size, word_size));
}

std::vector<TokenTransfer> erc20_or_721(const Log& log) {
    const auto from = address_in(log.topics[1]);
    const auto to = address_in(log.topics[2]);
    if (!from || !to) return {};
    if (log.topics.size() == 3 && log.data->size() == word_size) return {{"erc20", {}, *from, *to, {}, word(log, 0)}};
    if (log.topics.size() == 4 && log.data->empty())
        return {{"erc721", {}, *from, *to, Uint256{log.topics[3]}, Uint256::of(1)}};
    return {};
}

std::vector<TokenTransfer> erc1155(const Log& log) {
    const auto operator_address = address_in(log.topics[1]);
    const auto from = address_in(log.topics[2]);
    const auto to = address_in(log.topics[3]);
    const size_t words = log.data->size() / word_size;
    if (!operator_address || !from || !to || log.data->size() % (2 * word_size) != 0) return {};
    const auto at = [&](size_t id, size_t amount) -> TokenTransfer {
        return {"erc1155", operator_address, *from, *to, word(log, id), word(log, amount)};
    };
    if (log.topics[0] == transfer_single) return words == 2 ? std::vector{at(0, 1)} : std::vector<TokenTransfer>();

    // Two offsets, then the ids and the amounts, each after their count.
    if (words < 4) return {};
    const size_t count = (words - 4) / 2;
    const size_t amounts = 3 + count;
    if (word(log, 0) != Uint256::of(2 * word_size) || word(log, 1) != Uint256::of(amounts * word_size) ||
        word(log, 2) != Uint256::of(count) || word(log, amounts) != Uint256::of(count)) {
        return {};
    }
    std::vector<TokenTransfer> transfers;
    transfers.reserve(count);
    for (size_t i = 0; i < count; ++i) transfers.push_back(at(3 + i, amounts + 1 + i));
    return transfers;
}

}  // namespace

std::vector<TokenTransfer> token_transfers(const Log& log) {
    if (!log.is_whole || log.topics.size() < 3 || log.address == system_address) return {};
    if (log.topics[0] == transfer) return erc20_or_721(log);
    if (log.topics.size() == 4 && (log.topics[0] == transfer_single || log.topics[0] == transfer_batch))
        return erc1155(log);
    return {};
}

}  // namespace chainkeep::execution
