#include "engine/import/import.hpp"

#include "catalogue/loaders.hpp"
#include "catalogue/network.hpp"
#include "cli/servers.hpp"
#include "cli/verbs/verbs.hpp"
#include "cli/wiring.hpp"
#include "consensus/datasets/all.hpp"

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
    const Stores stores(options, stop);
    const MetricsServer metrics(options, Metrics::off, stop);

    // What a node has told the store is newer than what the archive has.
    const consensus::ChainSpec offered = spec_of(archive);
    if (const auto held = stores.consensus->info(); held && held->network_id != network_of(offered).id) {
        throw Error("the store at {} holds {} ({}), and the source {} ({}); choose another --store",
                    stores.consensus->location(), held->network_name, held->network_id, offered.network_name(),
                    network_of(offered).id);
    }
    if (const auto chain = stored_chain(*stores.execution)) check_same_network(offered, *chain);
    const consensus::ChainSpec spec = stored_spec(*stores.consensus).value_or(offered);
    adopt_network(*stores.consensus, spec, options.chunk_size);
    log::info("importing {} from {} into {}", offered.network_name(), archive.location(), stores.consensus->location());

    Wiring wiring(options, stores, nullptr);
    wiring.purpose = Purpose::importing;
    wiring.add(Layer::consensus, {{&consensus::validator_changes().info, /*named=*/false}}, options.scope());
    std::vector<Imported> results;
    wiring.run(
        Repeats::never,
        [&](Indexer& indexer, const std::stop_token& group) {
            Target target = target_of(options, indexer.store, indexer.catalogue);
            if (options.loaders.empty()) target.loaders = {std::from_range, indexer.catalogue.loaders()};
            // beacon-indexer keeps no envelopes, without which a block of Gloas is not whole.
            target.bounds.end = std::min(target.bounds.range().end, spec.start_of(consensus::Fork::gloas));
            results = chainkeep::import(indexer, archive, target, {options.fetch_policy().retry_seconds, group});
        },
        stop);
    if (results.empty()) throw Error("{} has no raw rows for these loaders and slots", archive.location());
    std::ranges::for_each(results, print);
    return 0;
}

}  // namespace chainkeep::cli
