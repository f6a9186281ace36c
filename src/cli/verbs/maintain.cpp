#include "catalogue/loaders.hpp"
#include "catalogue/network.hpp"
#include "cli/output/finding_output.hpp"
#include "cli/verbs/verbs.hpp"
#include "cli/wiring.hpp"
#include "consensus/network_tables.hpp"
#include "consensus/payments/loader.hpp"
#include "engine/run/fill.hpp"
#include "store/lease.hpp"

namespace chainkeep::cli {
namespace {

void for_each_target(const Options& options, const Stores& stores,
                     const std::function<void(Store&, const Catalogue&, const Target&)>& work) {
    for (Store* store : stores.existing()) {
        if (const auto catalogue = stored_catalogue(*store))
            work(*store, *catalogue, target_of(options, *store, *catalogue));
    }
}

std::vector<Finding> check_all(const Options& options, const Stores& stores) {
    std::vector<Finding> findings;
    for (Store* store : stores.existing()) {
        const std::vector<Finding> lost = find_lost_records(*store, StoredTables(*store).all);
        findings.append_range(lost);
        if (const auto catalogue = lost.empty() ? stored_catalogue(*store) : std::nullopt)
            findings.append_range(check(*store, *catalogue, target_of(options, *store, *catalogue)));
    }
    return findings;
}

std::vector<Finding> faults_of(const Options& options, const Stores& stores) {
    std::vector<Finding> findings = check_all(options, stores);
    std::erase_if(findings, std::not_fn(&Finding::is_fault));
    return findings;
}

struct Refetch {
    const LoaderInfo* loader;
    Range range;
};

std::vector<Refetch> refetches_of(const Options& options, const Stores& stores) {
    std::vector<Refetch> refetches;
    for_each_target(options, stores, [&](Store& store, const Catalogue& catalogue, const Target& target) {
        const LayerReport report(store, catalogue, Records::chunks);
        for (const Loader* loader : target.loaders) {
            const Range range = stored_within(report.of(loader->name()), target.bounds);
            if (!range.empty()) refetches.push_back({&loader->info(), range});
        }
    });
    return refetches;
}

bool needs_node(Layer of_node, Layer of_loader, std::string_view loader) {
    return of_node == of_loader || loader == consensus::payments_info().name;
}

/// The settings, less the nodes that this work has no use for, so that one that is down does not stand in its way.
Options with_needed_nodes(Options options, const std::vector<Finding>& faults, const std::vector<Refetch>& refetches) {
    for (const Layer layer : layers) {
        std::vector<std::string>& urls = layer == Layer::consensus ? options.beacon_urls : options.rpc_urls;
        const bool must = std::ranges::any_of(refetches, [&](const Refetch& one) {
            return needs_node(layer, one.loader->layer, one.loader->name) && one.loader->raw != nullptr;
        });
        const bool may = std::ranges::any_of(faults, [&](const Finding& one) {
            return needs_node(layer, one.layer, one.loader) && one.remedy == Remedy::fix;
        });
        if (must && urls.empty())
            throw UsageError("fetching the {} layer again needs a node from {}", name_of(layer),
                             layer == Layer::consensus ? "--beacon" : "--rpc");
        if (!must && !may) urls.clear();
    }
    return options;
}

void restore_records(const Options& options, const Stores& stores, const std::stop_token& stop) {
    for (Store* store : stores.existing()) store->drop_lost_records(StoredTables(*store).all);
    stores.migrate();
    for (Store* store : stores.existing()) mend_records(*store);
    if (!stores.consensus->info()) return;
    const auto spec = stored_spec(*stores.consensus);
    if (spec) return stores.consensus->replace_whole(consensus::network_rows(*spec));
    maintain_refresh_specs(options, stop);
}

}  // namespace

int maintain_check(const Options& options, const std::stop_token& stop) {
    check_target(options);
    const Stores stores(options, stop);
    const auto findings = options.detailed || options.json ? check_all(options, stores) : faults_of(options, stores);
    if (options.json) {
        fmt::print("{}\n", findings_json(findings, options).text());
    } else {
        print_findings(findings, options);
        print_conclusion(findings, options);
    }
    return count_faults(findings) > 0 ? 1 : 0;
}

int maintain_fix(const Options& options, const std::stop_token& stop) {
    check_target(options);
    const Stores stores(options, stop);

    std::vector<Finding> faults = faults_of(options, stores);
    const bool has_lost_records = std::ranges::contains(faults, Problem::lost_record, &Finding::problem);
    if (has_lost_records && !options.dry_run) {
        restore_records(options, stores, stop);
        faults = faults_of(options, stores);
    } else if (!options.dry_run) {
        stores.migrate();
        for (Store* store : stores.existing()) mend_records(*store);
    }
    const auto refetches = options.force && !(has_lost_records && options.dry_run) ? refetches_of(options, stores)
                                                                                   : std::vector<Refetch>();
    if (options.dry_run) {
        for (Finding& fault : faults) fault.remedy = Remedy::none;
        print_findings(faults, options);
        for (const auto& [loader, range] : refetches)
            fmt::print("{}.{}, {}: would be fetched again{}\n", name_of(loader->layer), loader->name,
                       describe(loader->layer, range),
                       loader->is_chain() && !loader->is_sparse ? ", with the rest of the chunks at its ends" : "");
        fmt::print("{}; nothing was changed\n",
                   faults.empty() && refetches.empty() ? "there is nothing to mend" : "this is a dry run");
        return 0;
    }
    if (!faults.empty() || !refetches.empty()) {
        Nodes nodes(with_needed_nodes(options, faults, refetches), stores, stop);
        Wiring wiring(options, stores, &nodes);
        wiring.add_stored_layers();
        wiring.run(
            Repeats::never,
            [&](Indexer& indexer, const std::stop_token& group) {
                fix(indexer, wiring.target_of(indexer), options.force ? Mend::everything : Mend::faults,
                    {options.fetch_policy().retry_seconds, group});
            },
            stop);
        faults = faults_of(options, stores);
    }
    print_findings(faults, options);
    print_conclusion(faults, options);
    return faults.empty() ? 0 : 1;
}

int maintain_merge(const Options& options, const std::stop_token& stop) {
    check_target(options);
    const Stores stores(options, stop);
    stores.migrate();
    for_each_target(options, stores, [&](Store& store, const Catalogue& catalogue, const Target& target) {
        Position end = 0;
        for (const Loader* loader : target.loaders) {
            const Range settled = target.bounds.range().clip({0, settled_end_of(store, catalogue.chain_of(*loader))});
            store.pack(loader->info(), settled, {Packing::Rows::all, Packing::When::now}, stop);
            end = std::max(end, settled.end);
        }
        if (!target.loaders.empty())
            fmt::print("the {} layer is merged before {} {}\n", name_of(store.layer()), unit_of(store.layer()), end);
    });
    return 0;
}

int maintain_reset(const Options& options, const std::stop_token& stop) {
    if (options.reset == Options::Reset::completed) {
        Options forced = options;
        forced.force = true;
        return maintain_fix(forced, stop);
    }
    check_target(options);
    const Stores stores(options, stop);
    stores.existing();
    if (options.reset == Options::Reset::claimed) {
        fmt::print("nothing to reset: a claim ends with its worker, within {} s\n", lease_seconds);
        return 0;
    }
    stores.migrate();
    const Status status = options.reset == Options::Reset::failed ? Status::failed : Status::unavailable;
    size_t count = 0;
    for_each_target(options, stores, [&](Store& store, const Catalogue& catalogue, const Target& target) {
        for (const Finding& one : forget(store, catalogue, target, status)) {
            fmt::print("{}.{}, {}: pending again\n", name_of(one.layer), one.loader, describe(one.layer, one.range));
            ++count;
        }
    });
    if (count == 0) fmt::print("nothing to reset\n");
    return 0;
}

int maintain_refresh_specs(const Options& options, const std::stop_token& stop) {
    if (options.beacon_urls.empty())
        throw UsageError("the network's tables come from a node; give one with --beacon URL, or set BEACON_NODE_URL");
    Options of_beacon = options;
    of_beacon.rpc_urls.clear();
    const Stores stores(options, stop);
    const Nodes nodes(of_beacon, stores, stop);
    const consensus::ChainSpec& spec = nodes.beacon->spec();
    adopt_network(*stores.consensus, spec, std::nullopt);
    stores.consensus->replace_whole(consensus::network_rows(spec));
    fmt::print("{} has the {} parameters of {}\n", stores.consensus->location(), spec.values().size(),
               spec.network_name());
    return 0;
}

}  // namespace chainkeep::cli
