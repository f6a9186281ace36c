#include "cli/contracts.hpp"

#include "base/log.hpp"
#include "contracts/registry.hpp"
#include "execution/events/amend.hpp"
#include "node/logs/deployment.hpp"

namespace chainkeep::cli {
namespace {

Position first_stored_block(StateReader& store) {
    const RangeSet stored = store.coverage().completed(execution::blocks_info().name, Stage::load);
    if (stored.empty())
        throw UsageError(
            "the store has no blocks to take a new contract's logs from; run chainkeep sync with --rpc URL");
    return stored.front().begin;
}

Position first_block_of(const std::string& contract, const std::vector<Address>& addresses, ExecutionNodes& nodes,
                        const RetryBudget& budget) {
    std::string why = "it has no address";
    try {
        if (!addresses.empty()) {
            const Position block = find_deployment(nodes, addresses, budget);
            log::info("{} starts at block {}, where it was deployed", contract, block);
            return block;
        }
    } catch (const UnknownDeployment& cause) {
        why = cause.what();
    }
    const Range all{nodes.oldest(0, budget), nodes.view().head.position + 1};
    log::warning(
        "cannot tell where {} starts, as {}; scanning {}. To scan less, give start_block, --start-block or --since",
        contract, why, describe(Layer::execution, all));
    return all.begin;
}

}  // namespace

void define_contracts(const Options& options, Store& store, ExecutionNodes* nodes, std::optional<Position> start,
                      const std::stop_token& stop) {
    const execution::Starts starts{start, [&](const std::string& contract, const std::vector<Address>& addresses) {
                                       return nodes != nullptr
                                                  ? first_block_of(contract, addresses, *nodes,
                                                                   {options.fetch_policy().retry_seconds, stop})
                                                  : first_stored_block(store);
                                   }};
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
