#include "node/block_fetch.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "base/log.hpp"

namespace chainkeep {
namespace {

ReceiptsMethod next_best(ReceiptsMethod method) {
    return method == ReceiptsMethod::by_hash ? ReceiptsMethod::by_number : ReceiptsMethod::one_by_one;
}

Feature& feature_of(Endpoint& endpoint, ReceiptsMethod method) {
    return method == ReceiptsMethod::by_hash ? endpoint.receipts_by_hash : endpoint.receipts_by_number;
}

}  // namespace

BlockFetch::BlockFetch(RpcCalls& calls, Endpoint& endpoint, const execution::Chain& chain, Position number,
                       const std::optional<Hash>& hash, size_t expected_bytes, execution::Wire wire)
    : calls_(calls), endpoint_(endpoint), chain_(chain), number_(number), hash_(hash), expected_bytes_(expected_bytes) {
    if (wire == execution::Wire::json) {
        ask_for_block();
    } else {
        as_rlp_.emplace(calls, endpoint, chain, number, expected_bytes);
    }
}

void BlockFetch::ask_for_block() {
    const std::string id = hash_ ? to_hex(*hash_) : fmt::format("{:#x}", number_);
    waiting_for_ = {calls_.add(number_, hash_ ? "eth_getBlockByHash" : "eth_getBlockByNumber",
                               fmt::format(R"(["{}",true])", id), expected_bytes_ / 2)};
}

bool BlockFetch::advance() {
    if (as_rlp_) {
        if (!as_rlp_->advance()) return false;
        record_ = as_rlp_->take();
        as_rlp_.reset();
        if (!record_) ask_for_block();
    }
    // The last call is the likeliest to be open still.
    const auto is_answered = [&](RpcCalls::Id id) { return calls_.is_answered(id); };
    if (!waiting_for_.empty() && std::ranges::all_of(waiting_for_ | std::views::reverse, is_answered)) {
        try {
            record_ ? read_receipts() : read_block();
        } catch (const Retryable&) {
            failure_ = std::current_exception();
            waiting_for_.clear();
            calls_.forget(number_);
        }
    }
    return waiting_for_.empty();
}

std::unique_ptr<execution::BlockRecord> BlockFetch::take() {
    if (failure_) std::rethrow_exception(failure_);
    return std::move(record_);
}

SharedJson BlockFetch::value_of(RpcAnswer answer) const {
    if (answer.fault == RpcFault::pruned) throw Pruned(number_);
    return std::move(answer).value();
}

void BlockFetch::read_block() {
    record_ = std::make_unique<execution::BlockRecord>(value_of(calls_.take(std::exchange(waiting_for_, {}).front())),
                                                       chain_);
    const Link link = record_->link();
    if (link.position != number_ || link.hash != hash_.value_or(link.hash)) throw BadData("it gave another block");
    record_->block().transactions.empty() ? record_->add_receipts(SharedJson("[]"))
                                          : ask_for_receipts(ReceiptsMethod::by_hash);
}

void BlockFetch::ask_for_receipts(ReceiptsMethod method) {
    while (method != ReceiptsMethod::one_by_one && !feature_of(endpoint_, method).is_worth_trying())
        method = next_best(method);
    method_ = method;
    const execution::Block& block = record_->block();
    if (method != ReceiptsMethod::one_by_one) {
        const std::string id =
            method == ReceiptsMethod::by_hash ? to_hex(block.header.hash) : fmt::format("{:#x}", number_);
        waiting_for_ = {calls_.add(number_, "eth_getBlockReceipts", fmt::format(R"(["{}"])", id), expected_bytes_ / 2)};
        return;
    }
    for (const auto& tx : block.transactions) {
        waiting_for_.push_back(
            calls_.add(number_, "eth_getTransactionReceipt", fmt::format(R"(["{}"])", to_hex(tx.hash))));
    }
}

void BlockFetch::read_receipts() {
    const std::vector<RpcCalls::Id> ids = std::exchange(waiting_for_, {});
    if (method_ == ReceiptsMethod::one_by_one) {
        std::vector<std::string> receipts;
        receipts.reserve(ids.size());
        for (const RpcCalls::Id& id : ids) {
            RpcAnswer answer = calls_.take(id);
            if (!answer.is_null()) receipts.emplace_back(value_of(std::move(answer)).json.source());
        }
        return record_->add_receipts(SharedJson(fmt::format("[{}]", fmt::join(receipts, ","))),
                                     execution::Asked::every_way);
    }

    RpcAnswer answer = calls_.take(ids.front());
    if (answer.fault == RpcFault::unsupported || answer.fault == RpcFault::bad_params) return fall_back(answer);
    if (!answer.fault) feature_of(endpoint_, method_).note_served();
    // What is left is about this block alone, so the endpoint keeps its method.
    if (answer.fault == RpcFault::too_large) return ask_for_receipts(ReceiptsMethod::one_by_one);
    try {
        record_->add_receipts(answer.is_null() ? SharedJson("[]") : value_of(std::move(answer)));
    } catch (const execution::MissingReceipts&) {
        ask_for_receipts(next_best(method_));
    }
}

void BlockFetch::fall_back(const RpcAnswer& refusal) {
    const ReceiptsMethod instead = next_best(method_);
    if (feature_of(endpoint_, method_).note_refused()) {
        log::info("{} answers eth_getBlockReceipts with {}; asking for receipts {}", endpoint_.url().label(),
                  refusal.error, instead == ReceiptsMethod::by_number ? "by block number" : "one by one");
    }
    ask_for_receipts(instead);
}

}  // namespace chainkeep
