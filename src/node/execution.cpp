#include "node/execution.hpp"

#include <algorithm>
#include <ranges>

#include "base/log.hpp"
#include "node/block_fetch.hpp"
#include "node/execution_api.hpp"
#include "node/rpc_replies.hpp"
#include "node/rpc_stream.hpp"

namespace chainkeep {
namespace {

using execution::BriefHeader;
using execution::Chain;

/// One worker fetches no more blocks ahead than this, however small they are.
constexpr size_t most_ahead = 256;

/// Every number up to the head has a block, so a null means "not yet".
BriefHeader get_header(Route& route, Position number, const Chain& chain) {
    return route.retry(fmt::format("the header of block {}", number),
                       [&] { return header_numbered(ask_header(route, fmt::format("{:#x}", number)), number, chain); });
}

/// Whether the node has a block and its receipts.
bool has_kept(Route& route, Position number, const Chain& chain) {
    const std::string id = fmt::format("{:#x}", number);
    const auto lacks = [&](std::string_view method, std::string_view subject) {
        return call(route, method, fmt::format(R"(["{}"])", subject)).is_missing();
    };
    return route.retry(fmt::format("the header of block {}", number), [&] {
        RpcAnswer answer = ask_header(route, id);
        if (answer.is_missing()) return false;
        const auto first = header_numbered(std::move(answer), number, chain).first_transaction;
        return !first || !lacks("eth_getBlockReceipts", id) || !lacks("eth_getTransactionReceipt", to_hex(*first));
    });
}

class ExecutionReader : public ChainReader {
  public:
    ExecutionReader(Route& route, Range range, RangeSet wanted, const Chain& chain, execution::Wire wire,
                    std::atomic<size_t>& mean_block_bytes)
        : route_(route),
          range_(range),
          wanted_(std::move(wanted)),
          chain_(chain),
          wire_(wire),
          mean_block_bytes_(mean_block_bytes) {}

    std::unique_ptr<Record> block_at(Position number) override {
        auto record = route_.retry(fmt::format("block {}", number), [&] {
            fetch_ahead_from(number);
            calls_->exchange(Wait::not_at_all);
            while (!fetches_.at(number).advance()) {
                for (auto& [later, fetch] : fetches_ | std::views::drop(1)) fetch.advance();
                calls_->exchange(Wait::for_a_reply);
            }
            return fetches_.extract(number).mapped().take();
        });
        // RLP comes as hex.
        const size_t bytes =
            (record->block_reply().size() + record->receipts_reply().size()) * (record->block().is_from_rlp ? 2 : 1);
        mean_block_bytes_ = (3 * mean_block_bytes_ + bytes) / 4;
        return record;
    }

    std::unique_ptr<Record> block_of(const Link& link) override {
        return route_.retry(fmt::format("block {}", link.position), [&] {
            RpcCalls calls(route_);
            BlockFetch fetch(calls, route_.endpoint(), chain_, link.position, link.hash, 0);
            while (!fetch.advance()) calls.exchange(Wait::for_a_reply);
            return fetch.take();
        });
    }

    std::optional<Link> header_at(Position number) override {
        return route_.retry(fmt::format("the header of block {}", number), [&] {
            if (expected_.contains(number)) ask_expected_headers();
            auto asked = headers_.extract(number);
            RpcAnswer answer = asked ? std::move(asked.mapped()) : ask_header(route_, fmt::format("{:#x}", number));
            return header_numbered(std::move(answer), number, chain_).link;
        });
    }

    void expect_headers(Range range) override { expected_ = range; }

    std::optional<Link> header_of(const Hash& hash) override {
        return route_.retry(fmt::format("the header of {}", to_hex(hash)),
                            [&] { return ask_header_of(route_, hash, chain_); });
    }

    Link tip() override { return route_.view().tip_for(range_); }

  private:
    void ask_expected_headers() {
        RpcCalls calls(route_);
        std::vector<RpcCalls::Id> ids;
        for (Position number = expected_.begin; number < expected_.end; ++number)
            ids.push_back(calls.add(number, "eth_getBlockByNumber", fmt::format(R"(["{:#x}",false])", number)));
        for (const RpcCalls::Id& id : ids) {
            while (!calls.is_answered(id)) calls.exchange(Wait::for_a_reply);
            headers_.insert_or_assign(id.first, calls.take(id));
            expected_.begin = id.first + 1;
        }
    }

    execution::Wire next_wire() const {
        return asks_for_rlp_ && route_.endpoint().rlp.is_worth_trying() ? execution::Wire::rlp : execution::Wire::json;
    }

    void fetch_ahead_from(Position number) {
        Endpoint& endpoint = route_.endpoint();
        if (std::exchange(endpoint_, &endpoint) != &endpoint) {
            fetches_.clear();
            calls_.emplace(route_);
            asks_for_rlp_ = wire_ == execution::Wire::rlp && serves_rlp(route_, number);
        }
        const size_t block_bytes = mean_block_bytes_;
        size_t room =
            std::min(std::clamp<size_t>(endpoint.ahead_bytes() / block_bytes, 2, most_ahead), endpoint.most_ahead());
        for (const Range ahead : wanted_.clip({number, no_end}).ranges()) {
            for (Position next = ahead.begin; next < ahead.end && room > 0; ++next, --room) {
                if (!fetches_.contains(next))
                    fetches_.try_emplace(next, *calls_, endpoint, chain_, next, std::nullopt, block_bytes, next_wire());
            }
        }
    }

    Route& route_;
    Range range_;
    RangeSet wanted_;
    const Chain& chain_;
    execution::Wire wire_;
    std::atomic<size_t>& mean_block_bytes_;
    const Endpoint* endpoint_ = nullptr;
    bool asks_for_rlp_ = false;
    std::optional<RpcCalls> calls_;
    std::map<Position, BlockFetch> fetches_;
    Range expected_;
    std::map<Position, RpcAnswer> headers_;
};

}  // namespace

ExecutionNodes::ExecutionNodes(const std::vector<NodeUrl>& urls, const FetchPolicy& policy, bool strict,
                               execution::Wire wire, const std::stop_token& stop)
    : ChainSource(urls, policy, std::make_unique<ExecutionApi>(strict), stop),
      chain_(ExecutionApi(strict).chain_of(surveyed().identity())),
      wire_(chain_.has_ethereum_rules() ? wire : execution::Wire::json) {
    if (wire_ != wire)
        log::info("asking for JSON, as {} is not known to follow Ethereum's rules, which RLP needs", chain_.name());
}

Position ExecutionNodes::ask_oldest(Route& route, Position from) {
    const Position head = route.view().head.position;
    const auto kept = [&](Position number) { return has_kept(route, number, chain_); };
    // A node that has pruned its history still has the genesis block, so that one proves nothing.
    const Position lowest = std::max<Position>(from, 1);
    if (lowest > head) return from;
    if (kept(lowest)) return from == lowest || kept(from) ? from : lowest;
    if (lowest > 1 && kept(lowest - 1)) return from;
    // A null may also come from a balancer's lagging backend, so the last missing block must stay missing.
    constexpr int confirmations = 3;
    Position oldest = bisect({lowest + 1, head}, kept);
    for (int nulls = 0; nulls < confirmations && oldest > lowest; ++nulls) {
        sleep_seconds(backoff_seconds(nulls + 1, 0), route.stop());
        if (!kept(oldest - 1)) continue;
        oldest = bisect({lowest, oldest - 1}, kept);
        nulls = 0;
    }
    return oldest == lowest ? from : oldest;
}

std::optional<Position> ExecutionNodes::first_from(Timestamp time, const RetryBudget& budget) {
    const Position head = view().head.position;
    const auto time_at = [&](Position number) {
        const auto found = time_of(number, budget);
        if (!found) throw Retryable("the node has fallen back to before block {}", number);
        return *found;
    };
    if (time_at(head) < time) return std::nullopt;

    const Position kept_from = oldest(0, budget);
    if (kept_from > 0 && time_at(kept_from) > time) {
        throw Error("this node has no blocks before block {} ({}), so it cannot tell the first from {} ({})", kept_from,
                    to_iso(time_at(kept_from)), to_iso(time), history_advice);
    }
    return bisect({kept_from, head}, [&](Position number) { return time_at(number) >= time; });
}

std::optional<Timestamp> ExecutionNodes::time_of(Position position, const RetryBudget& budget) {
    if (position > view().head.position) return std::nullopt;
    Route route = route_to({position, position + 1}, 0, budget);
    return get_header(route, position, chain_).time;
}

ChainSource::Answers ExecutionNodes::answers(Route& route, const Inquiry& inquiry) {
    return [&route, inquiry](size_t index, const Replies::Feed& feed) {
        (inquiry.loader.replies().is_streamed ? stream_rpc : ask_rpc)(route, inquiry.loader.name(),
                                                                      *inquiry.questions[index], feed);
    };
}

/// A node refuses a block that is past its head, so only the chain is left to check.
Route::Check ExecutionNodes::covering(Position /*last*/, const std::optional<Link>& anchor) {
    return [anchor, this](Route& route) {
        if (!anchor) return check_chain(route);
        const auto found = surveyed().api().header_at(route, surveyed().identity(), anchor->position);
        if (!found || found->hash != anchor->hash) throw Retryable("it lacks the stored block {}", anchor->position);
    };
}

std::unique_ptr<ChainReader> ExecutionNodes::read_some(Route& route, Range range, RangeSet wanted) {
    return std::make_unique<ExecutionReader>(route, range, std::move(wanted), chain_, wire_, mean_block_bytes_);
}

std::optional<Uint256> ExecutionNodes::blob_gas_price(const execution::Block& block, const RetryBudget& budget) {
    const Position number = block.header.number;
    if (number > view().head.position) return std::nullopt;
    Route route = route_to({number, number + 1}, 0, budget);
    return route.retry(fmt::format("a receipt of block {}", number), [&]() -> std::optional<Uint256> {
        RpcAnswer answer = call(route, "eth_getTransactionReceipt",
                                fmt::format(R"(["{}"])", to_hex(block.blob_price_witness()->hash)));
        if (answer.is_missing()) return std::nullopt;
        return blob_gas_price_in(std::move(answer).value(), block.header.hash);
    });
}

std::unique_ptr<Record> ExecutionNodes::lone_block(Route& route, Position number) {
    const Range range{number, number + 1};
    return ExecutionReader(route, range, RangeSet(range), chain_, execution::Wire::json, mean_block_bytes_)
        .block_at(number);
}

}  // namespace chainkeep
