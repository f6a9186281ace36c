#include "cli/contracts.hpp"

#include "base/log.hpp"
#include "contracts/registry.hpp"
#include "execution/events/amend.hpp"
#include "node/logs/deployment.hpp"

namespace chainkeep::cli {
namespace {

/// Tells where contracts with no start begin.
class StartFinder {
  public:
    StartFinder(StateReader& store, ExecutionNodes* nodes, RetryBudget budget)
        : store_(store), nodes_(nodes), budget_(std::move(budget)) {}

    Position of_contract(const std::string& name, const std::vector<Address>& addresses) const {
        return nodes_ != nullptr ? ask_node(name, addresses, "give it a start_block, or a new store and --since")
                                 : first_stored();
    }

    /// A start that is too late would lose the older children for good, so none is guessed.
    Position of_factory(const std::string& name, const std::vector<Address>& addresses) const {
        constexpr std::string_view advice = "give the factory an entry of its own with a start_block";
        if (nodes_ != nullptr) return ask_node(name, addresses, advice);
        if (first_stored() > 0)
            throw UsageError(
                "{} may have children from before the store's first block, {}; run chainkeep sync with --rpc URL, or "
                "{}",
                name, first_stored(), advice);
        return 0;
    }

  private:
    Position first_stored() const {
        const RangeSet stored = store_.coverage().completed(execution::blocks_info().name, Stage::load);
        if (stored.empty())
            throw UsageError(
                "the store has no blocks to take a new contract's logs from; run chainkeep sync with --rpc URL");
        return stored.front().begin;
    }

    Position ask_node(const std::string& name, const std::vector<Address>& addresses, std::string_view advice) const {
        std::string why = "it has no address";
        try {
            if (!addresses.empty()) {
                const Position block = find_deployment(*nodes_, addresses, budget_);
                log::info("{} starts at block {}, where it was deployed", name, block);
                return block;
            }
        } catch (const UnknownDeployment& cause) {
            why = cause.what();
        }
        const Range all{nodes_->oldest(0, budget_), nodes_->view().head.position + 1};
        log::warning("cannot tell where {} starts, as {}; scanning {}. To scan less, {}", name, why,
                     describe(Layer::execution, all), advice);
        return 0;
    }

    StateReader& store_;
    ExecutionNodes* nodes_;
    RetryBudget budget_;
};

}  // namespace

void define_contracts(const Options& options, Store& store, ExecutionNodes* nodes, std::optional<Position> start,
                      const std::stop_token& stop) {
    const StartFinder finder(store, nodes, {options.fetch_policy().retry_seconds, stop});
    const execution::Starts starts{start, std::bind_front(&StartFinder::of_contract, &finder),
                                   std::bind_front(&StartFinder::of_factory, &finder)};
    amend_definitions(store, [&](execution::Definitions& definitions) {
        add_contracts(definitions, options.contracts, starts);
        if (options.contracts.empty() && start) lower_starts(definitions, *start);
        if (definitions.watches.empty()) throw UsageError("the store has no contracts; give --contract or --contracts");
    });
}

bool has_only_contracts(const Options& options, StoreReader& layer, StoreReader& execution) {
    if (!options.loaders.empty() || (layer.layer() == Layer::consensus && !options.validators.empty())) return false;
    if (options.contracts.empty() && definitions_number(execution) == 0) return false;
    if (!layer.info()) return true;
    return std::ranges::all_of(layer.checkpoints(),
                               [](const Checkpoint& one) { return one.loader == execution::events_info().name; });
}

}  // namespace chainkeep::cli
