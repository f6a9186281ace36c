#include "engine/prune/prune.hpp"

#include "catalogue/loaders.hpp"
#include "catalogue/stored_times.hpp"
#include "cli/settings/selection.hpp"
#include "cli/stores.hpp"
#include "cli/verbs/verbs.hpp"

namespace chainkeep::cli {
namespace {

void check_prune_flags(const Options& options) {
    if (!options.until && !options.end_slot && !options.end_block)
        throw UsageError("say what is to go, with --before DATE, --before-slot N or --before-block N");
    if (options.until && (options.end_slot || options.end_block))
        throw UsageError("give --before, or --before-slot and --before-block, not both kinds");
    check_target(options);
}

std::vector<Expiry> plan_for(const Options& options, Store& store, const Catalogue& catalogue) {
    const Target target = target_of(options, store, catalogue);
    if (target.loaders.empty()) return {};
    const Position before = options.until ? first_stored_from(store, catalogue, *options.until) : *target.bounds.end;
    return plan_expiry(store, catalogue, target.loaders, before,
                       options.raw_only ? Clear::Why::raw_expired : Clear::Why::expired);
}

void print(const Expiry& expiry, const Options& options) {
    if (expiry.step.range.empty() && expiry.held_back.empty()) return;
    const LoaderInfo& loader = *expiry.step.loader;
    const std::string going = expiry.going.empty() ? "no rows"
                                                   : (options.raw_only ? "the replies of " : "") +
                                                         describe(loader.layer, expiry.going.hull());
    fmt::print("{}.{}: {} {}{}{}\n", name_of(loader.layer), loader.name, options.yes ? "dropped" : "would drop", going,
               expiry.held_back.empty() ? "" : "; ", expiry.held_back);
}

}  // namespace

int prune(const Options& options, const std::stop_token& stop) {
    check_prune_flags(options);
    const Stores stores(options, stop);
    options.yes ? stores.migrate() : stores.require_upgraded(options);
    // Both layers are planned first, so that one whose date cannot be told leaves the other as it is.
    std::map<Store*, Catalogue> catalogues;
    std::vector<std::pair<Store*, std::vector<Expiry>>> plans;
    for (Store* store : stores.existing()) {
        if (const auto catalogue = stored_catalogue(*store))
            plans.emplace_back(store, plan_for(options, *store, catalogues[store] = *catalogue));
    }
    bool any_goes = false;
    for (const auto& [store, expiries] : plans) {
        if (options.yes) expire(*store, expiries);
        for (const Expiry& expiry : expiries) {
            print(expiry, options);
            any_goes = any_goes || !expiry.step.range.empty();
        }
    }
    if (!any_goes) fmt::print("there is nothing to drop\n");
    if (any_goes && !options.yes) fmt::print("nothing was changed; add --yes to drop these for good\n");
    return 0;
}

}  // namespace chainkeep::cli
