#include "era/era_files.hpp"

#include "catalogue/loaders.hpp"
#include "cli/imports/imports.hpp"
#include "cli/servers.hpp"
#include "cli/settings/remembered_job.hpp"
#include "cli/wiring.hpp"
#include "consensus/public_networks.hpp"

namespace chainkeep::cli {
namespace {

using consensus::ChainSpec;
using execution::Chain;

/// The known network that most of the files are named for; empty if there is none.
std::string network_named_by(const std::vector<era::FileName>& files) {
    std::map<std::string, size_t> counts{{"", 0}};
    for (const era::FileName& file : files) {
        if (Chain::named(file.network)) ++counts[file.network];
    }
    return std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })->first;
}

/// The network of both layers, from a node, else from the store, and else from the files' names.
struct FilesNetwork {
    FilesNetwork(const Nodes& nodes, const Stores& stores, const std::vector<era::FileName>& files)
        : spec(nodes.beacon ? nodes.beacon->spec() : stored_spec(*stores.consensus)),
          chain(nodes.rpc ? nodes.rpc->chain() : stored_chain(*stores.execution)) {
        if (!chain && spec && spec->chain_id()) chain = Chain{*spec->chain_id()};
        if (!chain && !spec) chain = Chain::named(network_named_by(files));
        if (!spec && chain) spec = consensus::public_spec(chain->name());
    }

    std::unique_ptr<era::Format> format_of(Layer layer, const era::BlobGasPrices& prices) const {
        const bool is_consensus = layer == Layer::consensus;
        if (is_consensus ? !spec : !chain) {
            throw Error("neither the store nor the names of the files tell their network; give a node of it with {}",
                        is_consensus ? "--beacon" : "--rpc");
        }
        if (is_consensus) return era::format_of(*spec);
        if (!Chain{chain->id, /*strict=*/true}.has_ethereum_rules())
            throw Error("era files are for chains with Ethereum's rules, and {} has others", chain->name());
        return era::format_of(*chain, prices);
    }

    /// The files have no envelopes, without which a block of Gloas is not whole.
    Range readable(Layer layer) const {
        return layer == Layer::execution ? all_positions
                                         : spec->known_slots().clip({0, spec->start_of(consensus::Fork::gloas)});
    }

    std::optional<ChainSpec> spec;
    std::optional<Chain> chain;
};

era::BlobGasPrices prices_from(Nodes& nodes, const RetryBudget& budget) {
    return [&nodes, budget, has_warned = std::make_shared<std::atomic<bool>>()](const execution::Block& block) {
        const auto price = nodes.rpc ? nodes.rpc->blob_gas_price(block, budget) : std::nullopt;
        if (!price && !has_warned->exchange(true)) {
            log::warning("blob_gas_price is NULL in blocks such as {}, as their fee rule is unknown and {}",
                         block.header.number, nodes.rpc ? "the node lacks their receipts" : "no --rpc can tell it");
        }
        return price;
    };
}

}  // namespace

int import_era_files(const Options& options, const std::vector<era::FileName>& files, const std::stop_token& stop) {
    if (!std::ranges::all_of(options.loaders, [](const std::string& name) { return to_lower(name) == "blocks"; }))
        throw UsageError("era files hold only blocks; leave out --loaders");
    const Stores stores(options, stop);
    Nodes nodes(options, stores, stop);
    const FilesNetwork network(nodes, stores, files);
    const era::BlobGasPrices prices = prices_from(nodes, {options.fetch_policy().retry_seconds, stop});
    const MetricsServer metrics(options, Metrics::off, stop);
    Wiring wiring(options, stores, nullptr);
    wiring.purpose = Purpose::importing;
    ImportFaults faults;
    std::map<Layer, era::EraFiles> sources;
    std::map<Layer, RangeSet> offered;
    for (const Layer layer : layers) {
        if (!std::ranges::contains(files, layer, &era::FileName::layer) || is_out_of_range(options, layer)) continue;
        Store& store = stores.of(layer);
        const bool has_coverage = store.info() && !store.needs_upgrade();
        const RangeSet stored = has_coverage ? store.coverage().completed("blocks", Stage::load) : RangeSet();
        const era::EraFiles& source =
            sources
                .try_emplace(layer, network.format_of(layer, prices), files, stored, options.bounds(layer).range(),
                             std::bind_front(&ImportFaults::add, &faults))
                .first->second;
        const RangeSet readable = source.offered().clip(network.readable(layer));
        if (readable != source.offered())
            log::info("the slots from {} on are left for sync, as era files lack a part of each block from Gloas on",
                      network.readable(layer).end);
        if (readable.empty()) continue;
        offered[layer] = readable;

        const StoreInfo info = layer == Layer::consensus ? adopt_network(store, *network.spec, options.chunk_size)
                                                         : adopt_network(store, *network.chain, options.chunk_size);
        log::info("importing {} of {} from {} into {}", describe(layer, readable.hull()), info.network_name,
                  options.import_from, store.location());
        RememberedJob job(options, store);
        if (job.options().raw != options.raw)
            log::info("keeping no copy of the blocks, as the store was last given --no-raw; --raw keeps one");
        job.keep_last_loaders();
        job.save();
        wiring.add(layer, {{find_loader(layer, "blocks")}}, job.options().scope());
    }
    if (offered.empty())
        throw Error("{} has no blocks to import{}", options.import_from, faults.empty() ? " in that range" : "");

    const auto import_layer = [&](Indexer& indexer, const std::stop_token& group) {
        const Layer layer = indexer.store.layer();
        import_blocks(indexer, sources.at(layer), offered.at(layer), faults,
                      {options.fetch_policy().retry_seconds, group});
    };
    wiring.run(Repeats::never, import_layer, stop);
    std::vector<Imported> results;
    results.reserve(offered.size());
    for (const auto& [layer, ranges] : offered)
        results.emplace_back(stores.of(layer), *find_loader(layer, "blocks"), ranges);
    return print_imported(results) && faults.empty() ? 0 : 1;
}

}  // namespace chainkeep::cli
