#include "node/examination.hpp"

#include <ranges>

#include <fmt/ranges.h>

#include "codec/text.hpp"
#include "consensus/dataset_loader.hpp"
#include "consensus/datasets/all.hpp"
#include "execution/traces/loader.hpp"
#include "node/dataset_fetch.hpp"
#include "node/execution_api.hpp"
#include "node/rpc_calls.hpp"
#include "node/rpc_stream.hpp"

namespace chainkeep {
namespace {

using consensus::BlockFacts;

/// How far back a block with blobs or transactions is looked for.
constexpr uint64_t recent_blocks = 16;

/// Asks what both layers' nodes are asked, and gathers the answers.
class Examination {
  public:
    Examination(ChainSource& node, Layer layer, const std::string& network, const std::stop_token& stop)
        : budget{.retry_seconds = 0.5, .stop = stop},
          view(node.view()),
          route(node.route_to_head(budget)),
          node_(node) {
        const auto position = [&](Position at) { return describe(layer, {at, at + 1}); };
        abilities = {{"network", network},
                     {"head", position(view.head.position)},
                     {"finalized", view.finalized ? position(view.finalized->position) : "not told"}};
        ask("oldest block", [&] { return position(oldest = node.oldest(0, budget)); });
    }

    void ask(std::string_view name, const std::function<std::string()>& question) {
        try {
            abilities.push_back({std::string(name), question()});
        } catch (const Interrupted&) {
            throw;
        } catch (const Error& error) {
            abilities.push_back({std::string(name), fmt::format("no: {}", error.what())});
        }
    }

    void visit_recent(const RecordVisitor& visit) {
        node_.fetch({std::max(oldest, back_from(view.end(), recent_blocks)), view.end()}, Tie::near, 0, visit, budget);
    }

    RetryBudget budget;
    ChainView view;
    Route route;
    Position oldest = 0;
    std::vector<Ability> abilities;

  private:
    ChainSource& node_;
};

/// Nodes keep the genesis state whatever they prune, and some keep one in thousands, so this is a lower bound's guess.
std::string oldest_state(Examination& exam) {
    const auto has_state = [&](Position slot) {
        return exam.route.ask({fmt::format("/eth/v1/beacon/states/{}/validators?id=0", slot)}).status == 200;
    };
    const Position head = exam.view.head.position;
    if (!has_state(head)) return "none, not even the head's";
    const Position oldest = bisect({1, head}, has_state);
    return fmt::format("slot {}", oldest == 1 && has_state(0) ? 0 : oldest);
}

/// Makes the loader's own request, about one validator where it can, and drops the reply.
std::string serves(const consensus::Dataset& dataset, Examination& exam, BeaconNodes& node,
                   const std::vector<BlockFacts>& blocks) {
    struct Begun {};
    const consensus::ChainSpec& spec = node.spec();
    const consensus::ValidatorFilter one{RangeSet({0, 1})};
    const Position head = exam.view.end() - 1;
    // What spans epochs is asked about one that is over.
    const Position slot = cell_of(back_from(head, dataset.reach(spec)), dataset.unit(spec)).begin;
    if (slot < spec.start_of(dataset.since)) return "not before its fork";
    std::vector<consensus::Subject> subjects;
    if (dataset.cadence != consensus::Cadence::each_block) subjects.push_back({slot, spec, one, {}});
    for (const BlockFacts& block : blocks | std::views::reverse) {
        const consensus::Subject subject{block.slot, spec, one, just(block)};
        if (subjects.empty() && !dataset.requests(subject).empty()) subjects.push_back(subject);
    }
    if (subjects.empty()) return "cannot tell: no recent block calls for it";
    const auto question = question_of(dataset, subjects.front());
    try {
        DatasetFetch(node, exam.route, {dataset.info.name, dataset.unit(spec), reply_traits(dataset)}, just(question))
            .fetch(0, [](std::string_view /*bytes*/) { throw Begun(); });
    } catch (const Begun&) {
        return "yes";
    }
    std::unreachable();
}

std::string batch_limit(Route& route) {
    constexpr size_t most = 100;
    const auto refuses = [&](size_t size) {
        std::vector<std::string> calls;
        for (size_t id = 1; id <= size; ++id)
            calls.push_back(fmt::format(R"({{"jsonrpc":"2.0","id":{},"method":"eth_chainId","params":[]}})", id));
        try {
            HttpReply reply = route.ask({.headers = {"Content-Type: application/json", "Expect:"},
                                         .body = fmt::format("[{}]", fmt::join(calls, ",")),
                                         .calls = size,
                                         .method = "eth_chainId"});
            const SharedJson body(std::move(reply.body));
            const auto has_result = [](const Json& answer) { return answer.find("result").has_value(); };
            return std::cmp_not_equal(std::ranges::count_if(answers_in(body), has_result), size);
        } catch (const Retryable&) {
            return true;
        }
    };
    if (!refuses(most)) return fmt::format("{} calls or more", most);
    const size_t limit = bisect({1, most}, refuses) - 1;
    return limit == 0 ? "it takes no batches" : fmt::format("{} calls", limit);
}

/// Each method of tracing that the node has, and the oldest block that it traces.
std::string trace_methods(Examination& exam, const execution::Chain& chain) {
    const auto why_not = [&](size_t way, Position number) {
        return exam.route.retry(fmt::format("traces for block {}", number), [&] {
            const Link block =
                header_numbered(ask_header(exam.route, fmt::format("{:#x}", number)), number, chain).link;
            return why_unanswered(exam.route, execution::trace_requests(number, block.hash).at(way));
        });
    };
    const Position head = exam.view.head.position;
    if (head == 0) return "cannot tell: there is no block yet";
    std::vector<std::string> found;
    std::optional<std::string> first_refusal;
    bool has_debug = false;
    for (const auto& [way, request] : execution::trace_requests(head, {}) | std::views::enumerate) {
        const bool is_debug = request.path.starts_with("debug");
        if (is_debug && has_debug) continue;
        if (auto refusal = why_not(way, head)) {
            if (!first_refusal) first_refusal = std::move(refusal);
            continue;
        }
        has_debug = has_debug || is_debug;
        const Position oldest =
            bisect({std::max<Position>(exam.oldest, 1), head}, [&](Position number) { return !why_not(way, number); });
        found.push_back(fmt::format("{} from block {}", request.path, oldest));
    }
    return found.empty() ? "no: " + first_refusal.value() : fmt::to_string(fmt::join(found, ", and "));
}

}  // namespace

std::vector<Ability> examine(BeaconNodes& node, const std::stop_token& stop) {
    Examination exam(node, Layer::consensus, node.spec().network_name(), stop);
    exam.ask("oldest state", [&] { return oldest_state(exam); });
    exam.ask("ssz", [&] {
        const HttpReply reply = exam.route.ask(
            {fmt::format("/eth/v2/beacon/blocks/{}", exam.view.head.position), {"Accept: application/octet-stream"}});
        return reply.status == 200 && to_lower(reply.content_type).starts_with("application/octet-stream") ? "yes"
                                                                                                           : "no";
    });
    std::vector<BlockFacts> blocks;
    exam.ask("blocks", [&] {
        exam.visit_recent(
            [&](Record& record) { blocks.push_back(facts_of(static_cast<consensus::BlockRecord&>(record).block())); });
        return "yes";
    });
    for (const consensus::Dataset* dataset : consensus::all_datasets()) {
        if (dataset->asks_a_node()) exam.ask(dataset->info.name, [&] { return serves(*dataset, exam, node, blocks); });
    }
    return std::move(exam.abilities);
}

std::vector<Ability> examine(ExecutionNodes& node, const std::stop_token& stop) {
    Examination exam(node, Layer::execution, node.chain().name(), stop);
    exam.ask("batch limit", [&] { return batch_limit(exam.route); });
    exam.ask("receipts", [&] {
        bool has_any = false;
        exam.visit_recent(
            [&](Record& record) { has_any |= !static_cast<execution::BlockRecord&>(record).block().receipts.empty(); });
        if (!has_any) return "cannot tell: no recent block has transactions";
        const Endpoint& endpoint = exam.route.endpoint();
        if (!endpoint.receipts_by_hash.is_refused()) return "eth_getBlockReceipts by hash";
        if (!endpoint.receipts_by_number.is_refused()) return "eth_getBlockReceipts by number";
        return "eth_getTransactionReceipt, one by one";
    });
    exam.ask("traces", [&] { return trace_methods(exam, node.chain()); });
    return std::move(exam.abilities);
}

}  // namespace chainkeep
