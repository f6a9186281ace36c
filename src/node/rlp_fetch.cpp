#include "node/rlp_fetch.hpp"

#include "base/log.hpp"
#include "execution/rlp_parts.hpp"

namespace chainkeep {
namespace {

using execution::Rlp;

/// By number, which is all that the specification allows. The header's root shows if the receipts are another block's.
std::string by_number(Position number) {
    return fmt::format(R"(["{:#x}"])", number);
}

void note_no_rlp(Endpoint& endpoint, Position number, const Retryable& cause) {
    log::write(endpoint.rlp.note_refused() ? log::Level::info : log::Level::debug,
               fmt::format("{} gives no usable RLP for block {} ({}); asking for JSON", endpoint.url().label(), number,
                           cause.what()));
}

Rlp receipts_in(const SharedJson& result) {
    Rlp list;
    list.bytes.reserve(result.json.source().size() / 2 + 64);
    Arena arena(result.json.source().size() / 2 + 1);
    for (const Json& receipt : result.json.items())
        execution::append_wrapped(list.bytes, read_hex(receipt.text(), arena));
    rlp::close_list(list.bytes, 0);
    return list;
}

}  // namespace

Uint256 blob_gas_price_in(const SharedJson& receipt, const Hash& block) {
    Arena arena;
    const execution::RpcObject json(receipt.json, arena);
    if (json.get<Hash>("blockHash") != block) throw BadData("it gave a receipt from another block");
    return json.get<Uint256>("blobGasPrice");
}

bool serves_rlp(Route& route, Position number) {
    Endpoint& endpoint = route.endpoint();
    if (endpoint.rlp.is_served()) return true;
    if (!endpoint.rlp.is_worth_trying()) return false;
    try {
        call(route, "debug_getRawReceipts", by_number(number)).value();
        return true;
    } catch (const Retryable& refusal) {
        note_no_rlp(endpoint, number, refusal);
        return false;
    }
}

RlpFetch::RlpFetch(RpcCalls& calls, Endpoint& endpoint, const execution::Chain& chain, Position number,
                   size_t expected_bytes)
    : calls_(calls),
      endpoint_(endpoint),
      chain_(chain),
      number_(number),
      expected_bytes_(expected_bytes),
      waiting_for_{calls.add(number, "debug_getRawBlock", by_number(number), expected_bytes / 2)} {}

bool RlpFetch::advance() {
    if (waiting_for_.empty()) return true;
    if (!std::ranges::all_of(waiting_for_, [&](RpcCalls::Id id) { return calls_.is_answered(id); })) return false;
    std::vector<RpcAnswer> answers;
    answers.reserve(waiting_for_.size());
    for (const RpcCalls::Id& id : std::exchange(waiting_for_, {})) answers.push_back(calls_.take(id));
    try {
        record_ ? read_receipts(std::move(answers)) : read_block(std::move(answers.front()));
        if (waiting_for_.empty()) endpoint_.rlp.note_served();
    } catch (const Retryable& failure) {
        record_.reset();
        note_no_rlp(endpoint_, number_, failure);
    }
    return waiting_for_.empty();
}

void RlpFetch::read_block(RpcAnswer answer) {
    record_ = std::make_unique<execution::BlockRecord>(Rlp::from_hex(std::move(answer).value().json.text()), chain_);
    const execution::Block& block = record_->block();
    if (block.header.number != number_) throw BadData("it gave another block");
    if (block.transactions.empty()) return record_->add_receipts(Rlp{rlp::list_header(0)});

    waiting_for_ = {calls_.add(number_, "debug_getRawReceipts", by_number(number_), expected_bytes_ / 2)};
    if (const auto* witness = block.blob_price_witness())
        waiting_for_.push_back(
            calls_.add(number_, "eth_getTransactionReceipt", fmt::format(R"(["{}"])", to_hex(witness->hash))));
}

void RlpFetch::read_receipts(std::vector<RpcAnswer> answers) {
    Rlp receipts = receipts_in(std::move(answers.front()).value());
    if (answers.size() > 1)
        rlp::append(receipts.bytes, blob_gas_price_in(std::move(answers.back()).value(), record_->link().hash));
    record_->add_receipts(std::move(receipts));
}

}  // namespace chainkeep
