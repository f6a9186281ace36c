#include "node/execution.hpp"

#include <algorithm>
#include <ranges>

#include "node/block_fetch.hpp"

namespace chainkeep {
namespace {

using execution::BriefHeader;
using execution::Chain;

/// One worker fetches no more blocks ahead than this, however small they are.
constexpr size_t most_ahead = 256;

RpcAnswer ask_header(Route& route, std::string_view id) {
    const bool by_hash = id.size() == 2 + 2 * sizeof(Hash);
    return call(route, by_hash ? "eth_getBlockByHash" : "eth_getBlockByNumber", fmt::format(R"(["{}",false])", id));
}

BriefHeader header_numbered(RpcAnswer answer, Position number, const Chain& chain) {
    if (answer.fault == RpcFault::pruned) throw Pruned(number);
    const BriefHeader header(std::move(answer).value().json, chain);
    if (header.link.position != number) throw BadData("it gave another block");
    return header;
}

/// Every number up to the head has a block, so a null means "not yet".
BriefHeader get_header(Route& route, Position number, const Chain& chain) {
    return route.retry(fmt::format("the header of block {}", number),
                       [&] { return header_numbered(ask_header(route, fmt::format("{:#x}", number)), number, chain); });
}

bool is_missing(const RpcAnswer& answer) {
    return answer.is_null() || answer.fault == RpcFault::pruned || answer.fault == RpcFault::not_found;
}

/// Whether the node has a block and its receipts. Older nodes say that they have not with a null or a vague error.
bool has_kept(Route& route, Position number, const Chain& chain) {
    const std::string id = fmt::format("{:#x}", number);
    const auto lacks = [&](std::string_view method, std::string_view subject) {
        return is_missing(call(route, method, fmt::format(R"(["{}"])", subject)));
    };
    return route.retry(fmt::format("the header of block {}", number), [&] {
        RpcAnswer answer = ask_header(route, id);
        if (is_missing(answer)) return false;
        const auto first = header_numbered(std::move(answer), number, chain).first_transaction;
        return !first || !lacks("eth_getBlockReceipts", id) || !lacks("eth_getTransactionReceipt", to_hex(*first));
    });
}

class ExecutionReader : public ChainReader {
  public:
    ExecutionReader(Route& route, Range range, const Chain& chain, std::atomic<size_t>& mean_block_bytes)
        : route_(route), range_(range), chain_(chain), mean_block_bytes_(mean_block_bytes) {}

    std::unique_ptr<Record> block_at(Position number) override {
        auto record = route_.retry(fmt::format("block {}", number), [&] {
            fetch_ahead_from(number);
            calls_->exchange(/*wait=*/false);
            while (!fetches_.at(number).advance()) {
                for (auto& [later, fetch] : fetches_ | std::views::drop(1)) fetch.advance();
                calls_->exchange(/*wait=*/true);
            }
            return fetches_.extract(number).mapped().take();
        });
        mean_block_bytes_ = (3 * mean_block_bytes_ + record->block_json().size() + record->receipts_json().size()) / 4;
        return record;
    }

    std::unique_ptr<Record> block_of(const Link& link) override {
        return route_.retry(fmt::format("block {}", link.position), [&] {
            RpcCalls calls(route_);
            BlockFetch fetch(calls, route_.endpoint(), chain_, link.position, link.hash, 0);
            while (!fetch.advance()) calls.exchange(/*wait=*/true);
            return fetch.take();
        });
    }

    std::optional<Link> header_at(Position number) override { return get_header(route_, number, chain_).link; }

    std::optional<Link> header_of(const Hash& hash) override {
        return route_.retry(fmt::format("the header of {}", to_hex(hash)), [&] -> std::optional<Link> {
            RpcAnswer answer = ask_header(route_, to_hex(hash));
            if (answer.is_null()) return std::nullopt;
            const Link link = BriefHeader(std::move(answer).value().json, chain_).link;
            if (link.hash != hash) throw BadData("it gave another block");
            return link;
        });
    }

    Link tip() override { return route_.endpoint().view()->tip_for(range_); }

  private:
    void fetch_ahead_from(Position number) {
        Endpoint& endpoint = route_.endpoint();
        if (std::exchange(endpoint_, &endpoint) != &endpoint) {
            fetches_.clear();
            calls_.emplace(route_);
        }
        const size_t block_bytes = mean_block_bytes_;
        const Position horizon =
            std::min(range_.end, number + std::clamp<size_t>(endpoint.ahead_bytes() / block_bytes, 2, most_ahead));
        for (Position next = number; next < horizon; ++next)
            fetches_.try_emplace(next, *calls_, endpoint, chain_, next, std::nullopt, block_bytes);
    }

    Route& route_;
    Range range_;
    const Chain& chain_;
    std::atomic<size_t>& mean_block_bytes_;
    const Endpoint* endpoint_ = nullptr;
    std::optional<RpcCalls> calls_;
    std::map<Position, BlockFetch> fetches_;
};

}  // namespace

ExecutionNodes::ExecutionNodes(const std::vector<NodeUrl>& urls, const FetchPolicy& policy, bool strict,
                               const std::stop_token& stop)
    : ChainSource(urls, policy), strict_(strict) {
    survey({policy.first_contact_seconds, stop});
    blocks_.emplace(*chain_);
}

void ExecutionNodes::admit(Route& route) {
    const uint64_t id = route.retry("an execution node's chain id", [&] {
        return parse_hex_uint64(call(route, "eth_chainId", "[]").value().json.text());
    });
    if (!chain_) chain_ = Chain{id, strict_};
    if (id != chain_->id) {
        throw Error("the execution nodes are of different networks: {} is on {}, and another on {}",
                    route.endpoint().url().label(), Chain{id}.name(), chain_->name());
    }
}

ChainView ExecutionNodes::ask_view(Route& route) {
    const ChainView found = route.retry("the head", [&] {
        ChainView view{BriefHeader(ask_header(route, "latest").value().json, *chain_).link};
        if (const auto last = route.endpoint().view(); last && last->head.hash == view.head.hash) return *last;
        // A chain without the tag answers with an error or a null.
        if (RpcAnswer answer = ask_header(route, "finalized"); !answer.fault && !answer.is_null()) {
            view.finalized = BriefHeader(answer.result.json, *chain_).link;
            if (view.finalized->position > view.head.position) view.head = *view.finalized;
        }
        return view;
    });
    if (!route.endpoint().view() && found.finalized) compare_with_first(route, *found.finalized);
    return found;
}

/// Chains may share an id, so each node is held against the first at the lower of their finalized blocks.
void ExecutionNodes::compare_with_first(const Route& route, const Link& finalized) {
    if (!first_) first_.emplace(&route.endpoint(), finalized);
    const auto& [first, first_finalized] = *first_;
    if (first == &route.endpoint()) return;
    const bool ours_is_lower = finalized.position < first_finalized.position;
    const Link& lower = ours_is_lower ? finalized : first_finalized;
    Route higher({ours_is_lower ? first : &route.endpoint()}, {.stop = route.stop()}, 0);
    try {
        if (get_header(higher, lower.position, *chain_).link.hash == lower.hash) return;
    } catch (const GaveUp&) {
        return;
    } catch (const Unavailable&) {
        return;
    }
    throw Error("the execution nodes are of different networks: {} and {} have finalized different blocks at {}",
                first->url().label(), route.endpoint().url().label(), lower.position);
}

Position ExecutionNodes::ask_oldest(Route& route, Position from) {
    const Position head = route.endpoint().view()->head.position;
    const auto kept = [&](Position number) { return has_kept(route, number, *chain_); };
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

std::optional<Position> ExecutionNodes::first_from(Timestamp time, const Effort& effort) {
    Route route = route_to_head(effort);
    const Position head = route.endpoint().view()->head.position;
    if (get_header(route, head, *chain_).time < time) return std::nullopt;

    const Position kept_from = oldest(0, effort);
    Route archive = route_to({kept_from, kept_from + 1}, 0, effort);
    const auto time_of = [&](Position number) {
        return get_header(number == head ? route : archive, number, *chain_).time;
    };
    if (kept_from > 0 && time_of(kept_from) > time) {
        throw Error("this node has no blocks before block {} ({}), so it cannot tell the first from {}", kept_from,
                    to_iso(time_of(kept_from)), to_iso(time));
    }
    return bisect({kept_from, head}, [&](Position number) { return time_of(number) >= time; });
}

std::unique_ptr<ChainReader> ExecutionNodes::read(Route& route, Range range) {
    return std::make_unique<ExecutionReader>(route, range, *chain_, mean_block_bytes_);
}

}  // namespace chainkeep
