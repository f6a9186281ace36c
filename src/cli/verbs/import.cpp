#include "engine/import/import.hpp"

#include "cli/servers.hpp"
#include "cli/stored_chains.hpp"
#include "cli/verbs/verbs.hpp"
#include "consensus/datasets/all.hpp"
#include "engine/catalog.hpp"
#include "engine/network.hpp"

namespace chainkeep::cli {
namespace {

consensus::ChainSpec spec_of(clickhouse::Archive& archive) {
    try {
        return {consensus::Genesis(archive.newest_payload("raw_genesis")), archive.newest_payload("raw_specs")};
    } catch (const BadData& error) {
        throw Error("cannot read the network of {} from raw_genesis and raw_specs: {}", archive.location(),
                    error.what());
    }
}

void print(const Imported& imported) {
    constexpr size_t most_listed = 5;
    const std::vector<Range> holes = imported.holes.ranges();
    fmt::print("{}: {} of {} are in the store", imported.loader->name, imported.offered.size() - imported.holes.size(),
               describe(Layer::consensus, imported.offered));
    for (const auto& [i, hole] : holes | std::views::take(most_listed) | std::views::enumerate)
        fmt::print("{}{}", i == 0 ? "; left for sync: " : ", ", describe(Layer::consensus, hole));
    fmt::print("{}\n",
               holes.size() > most_listed ? fmt::format(" and {} more ranges", holes.size() - most_listed) : "");
}

}  // namespace

int import(const Options& options, const std::stop_token& stop) {
    if (options.import_from.empty()) throw UsageError("give beacon-indexer's database with --from URL");
    if (options.start_block || options.end_block) throw UsageError("beacon-indexer has no execution layer; give slots");
    check_target(options);
    StoreOptions source = options.store_options(stop);
    source.location = options.import_from;
    clickhouse::Archive archive(source);
    Stores stores(options, stop);
    const MetricsServer metrics(options, /*by_default=*/false, stop);

    // What a node has told the store is newer than what the archive has.
    const consensus::ChainSpec offered = spec_of(archive);
    if (const auto held = stores.consensus->info(); held && held->network_id != network_of(offered).id) {
        throw Error("the store at {} holds {} ({}), and the source {} ({}); choose another --store",
                    stores.consensus->location(), held->network_name, held->network_id, offered.network_name(),
                    network_of(offered).id);
    }
    if (const auto chain = stored_chain(*stores.execution)) check_same_network(offered, *chain);
    adopt_network(*stores.consensus, stored_spec(*stores.consensus).value_or(offered), options.chunk_size);
    log::info("importing {} from {} into {}", offered.network_name(), archive.location(), stores.consensus->location());

    Target target = target_of(options, *stores.consensus);
    if (options.loaders.empty()) target.loaders = loaders_of(Layer::consensus);
    const Selection selection{.consensus_blocks = true,
                              .datasets = {{&consensus::validator_changes(), /*named=*/false}}};
    const Scope scope = options.scope();
    const StoredChains chains(options, stores, nullptr, selection, scope, stop);
    std::vector<Imported> results;
    run_pipelines(
        chains.pipelines, Run::once,
        [&](const Pipeline& pipeline, Progress& progress, const std::stop_token& group) {
            const RetryBudget budget{options.fetch_policy().retry_seconds, group};
            results = chainkeep::import(pipeline, archive, target, progress, budget);
            pipeline.datasets->fill(all_positions, no_end, /*asked=*/false, budget);
        },
        stop);
    if (results.empty()) throw Error("{} has no raw rows for these loaders and slots", archive.location());
    std::ranges::for_each(results, print);
    return 0;
}

}  // namespace chainkeep::cli
