#include "catalogue/loaders.hpp"
#include "cli/imports/imports.hpp"
#include "cli/servers.hpp"
#include "cli/wiring.hpp"
#include "consensus/datasets/all.hpp"
#include "engine/import/archive.hpp"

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

}  // namespace

int import_beacon_indexer(const Options& options, const StoreOptions& source, const std::stop_token& stop) {
    if (options.start_block || options.end_block) throw UsageError("beacon-indexer has no execution layer; give slots");

    clickhouse::Archive archive(source);
    const Stores stores(options, stop);
    const MetricsServer metrics(options, Metrics::off, stop);

    // What a node has told the store is newer than what the archive has.
    const consensus::ChainSpec offered = spec_of(archive);
    check_source_network(*stores.consensus, network_of(offered));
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
            results = import_archive(indexer, archive, target, {options.fetch_policy().retry_seconds, group});
        },
        stop);
    if (results.empty()) throw Error("{} has no raw rows for these loaders and slots", archive.location());
    print_imported(results);
    return 0;
}

}  // namespace chainkeep::cli
