#include "cli/settings/selection.hpp"

#include <ranges>
#include <set>

#include <fmt/ranges.h>

#include "codec/text.hpp"
#include "consensus/datasets/all.hpp"
#include "engine/catalog.hpp"
#include "node/dataset_fetch.hpp"

namespace chainkeep::cli {

std::set<std::string, std::less<>> named_loaders(const Options& options) {
    // These two always run, as every other loader needs them.
    std::set<std::string_view> known{"genesis", "specs"};
    for (const LoaderInfo* info : loaders_of(Layer::consensus)) known.insert(info->name);
    std::set<std::string, std::less<>> named;
    for (const std::string& name : options.loaders) {
        if (!known.contains(to_lower(name)))
            throw UsageError("there is no loader '{}'; there are {}", excerpt(name), fmt::join(known, ", "));
        named.insert(to_lower(name));
    }
    return named;
}

Selection select_loaders(const Options& options, const std::vector<std::string>& by_default) {
    auto named = named_loaders(options);
    std::set<std::string, std::less<>> wanted = named;
    if (options.loaders.empty()) {
        wanted.insert("blocks");
        wanted.insert_range(by_default);
        if (!options.validators.empty()) {
            named = {"rewards",         "attestation_rewards", "sync_committee_rewards",
                     "proposer_duties", "attestation_duties",  "sync_participation"};
            wanted.insert_range(named);
        }
    }
    Selection selection{.execution_blocks = wanted.contains("blocks")};
    if (wanted.contains("validators")) wanted.insert("validator_changes");
    for (const consensus::Dataset* dataset : consensus::all_datasets() | std::views::reverse) {
        const std::string_view name = dataset->info.name;
        if (!wanted.contains(name)) continue;
        selection.datasets.insert(selection.datasets.begin(), {dataset, named.contains(name)});
        for (const std::string_view input : dataset->inputs) {
            wanted.emplace(input);
            if (named.contains(name)) named.emplace(input);
        }
    }
    selection.consensus_blocks = wanted.contains("blocks");
    return selection;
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
