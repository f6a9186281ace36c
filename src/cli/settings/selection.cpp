#include "cli/settings/selection.hpp"

#include <ranges>
#include <set>

#include <fmt/ranges.h>

#include "base/log.hpp"
#include "catalogue/loaders.hpp"
#include "codec/text.hpp"
#include "node/dataset_fetch.hpp"

namespace chainkeep::cli {

namespace {

using Names = std::set<std::string, std::less<>>;

/// `--loaders`, in lower case. Throws UsageError for one that does not exist.
Names named_loaders(const Options& options) {
    // These two always run, as every other loader needs them.
    std::set<std::string_view> known{"genesis", "specs"};
    for (const Layer layer : layers) {
        for (const LoaderInfo* info : loaders_of(layer)) known.insert(info->name);
    }
    Names named;
    for (const std::string& name : options.loaders) {
        if (!known.contains(to_lower(name)))
            throw UsageError("there is no loader '{}'; there are {}", excerpt(name), fmt::join(known, ", "));
        named.insert(to_lower(name));
    }
    return named;
}

}  // namespace

Selection select_loaders(const Options& options, Layer layer, const std::vector<std::string>& by_default) {
    auto named = named_loaders(options);
    Names wanted = named;
    if (options.loaders.empty()) {
        wanted.insert("blocks");
        wanted.insert_range(by_default);
        if (!options.validators.empty()) {
            named = {"rewards",         "attestation_rewards", "sync_committee_rewards",
                     "proposer_duties", "attestation_duties",  "sync_participation"};
            wanted.insert_range(named);
        }
    }
    if (wanted.contains("validators")) wanted.insert("validator_changes");
    Selection selection;
    for (const LoaderInfo* loader : loaders_of(layer) | std::views::reverse) {
        if (!wanted.contains(loader->name)) continue;
        selection.insert(selection.begin(), {loader, named.contains(loader->name) || loader->is_chain()});
        for (const std::string_view input : loader->inputs) {
            wanted.emplace(input);
            if (named.contains(loader->name)) named.emplace(input);
        }
    }
    return selection;
}

void check_target(const Options& options) {
    named_loaders(options);
    for (const Layer layer : layers) options.check_bounds(layer);
}

Target target_of(const Options& options, StoreReader& store, const Catalogue& catalogue) {
    const auto is_bounded = [&](Layer layer) {
        return options.bounds(layer).range() != all_positions || options.bounds(layer).start;
    };
    Target target{.bounds = options.bounds(store.layer())};
    if (!is_bounded(store.layer()) && std::ranges::any_of(layers, is_bounded)) return target;
    Names named = named_loaders(options);
    if (named.contains("validators") && store.checkpoint("validator_changes")) named.emplace("validator_changes");
    if (named.empty()) target.loaders = begun_loaders(store, catalogue);
    for (const Loader* loader : catalogue.loaders()) {
        if (named.contains(loader->name())) target.loaders.push_back(loader);
    }
    return target;
}

ValidatorList resolve_validators(const Options& options, BeaconNodes* nodes, const std::stop_token& stop) {
    ValidatorList list = options.validators;
    if (list.all || list.empty()) return list;
    if (nodes == nullptr && list.pubkeys.empty()) return list;
    if (nodes == nullptr)
        throw UsageError("--validators: only a beacon node can tell the index of a key; give indexes here");

    Route route = nodes->route_to_head({options.fetch_policy().retry_seconds, stop});
    if (!list.indexes.empty()) {
        const Position count = count_validators(route, list.indexes.hull().end);
        if (const ValidatorList unknown{list.indexes.clip({count, no_end})}; !unknown.empty())
            log::warning("the chain has no validator {} yet; it has {}", excerpt(unknown.text()), count);
    }
    if (list.pubkeys.empty()) return list;
    const auto found = look_up_validators(route, list.pubkeys);
    std::erase_if(list.pubkeys, [&](const consensus::BlsPubkey& pubkey) {
        if (found.contains(pubkey)) list.indexes.add({found.at(pubkey), found.at(pubkey) + 1});
        return found.contains(pubkey);
    });
    for (const auto& pubkey : list.pubkeys)
        log::warning("the chain has no validator {} yet; run again once it has", to_hex(pubkey));
    if (list.indexes.empty()) throw Error("the chain has none of the keys of --validators");
    return list;
}

}  // namespace chainkeep::cli
