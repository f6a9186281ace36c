#include "cli/settings/selection.hpp"

#include <ranges>
#include <set>

#include <fmt/ranges.h>

#include "catalogue/loaders.hpp"
#include "codec/text.hpp"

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
                     "proposer_duties", "attestation_duties",  "sync_participation",
                     "validator_days"};
            if (!options.rpc_urls.empty()) named.insert("proposer_payments");
            wanted.insert_range(named);
        }
    }
    if (wanted.contains("validators") || wanted.contains("validator_days")) wanted.insert("validator_changes");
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

bool is_out_of_range(const Options& options, Layer layer) {
    const auto is_bounded = [&](Layer one) {
        return options.bounds(one).range() != all_positions || options.bounds(one).start;
    };
    return !is_bounded(layer) && std::ranges::any_of(layers, is_bounded);
}

Target target_of(const Options& options, StoreReader& store, const Catalogue& catalogue) {
    Target target{.bounds = options.bounds(store.layer())};
    if (is_out_of_range(options, store.layer())) return target;
    Names named = named_loaders(options);
    if (named.contains("validators") && store.checkpoint("validator_changes")) named.emplace("validator_changes");
    if (named.empty()) target.loaders = begun_loaders(store, catalogue);
    for (const Loader* loader : catalogue.loaders()) {
        if (named.contains(loader->name())) target.loaders.push_back(loader);
    }
    return target;
}

}  // namespace chainkeep::cli
