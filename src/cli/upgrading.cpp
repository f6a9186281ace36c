#include "cli/upgrading.hpp"

#include "cli/output/finding_output.hpp"
#include "engine/catalog.hpp"

namespace chainkeep::cli {

std::string upgrade_command(const Options& options) {
    return "chainkeep migrate" + store_flags_of(options);
}

void require_upgraded(const Stores& stores, const Options& options) {
    for (Store* store : stores.existing()) {
        if (!store->needs_upgrade()) continue;
        throw Error("the {} layer in {} must first be upgraded to format {}; run: {}", name_of(store->layer()),
                    store->location(), format_version, upgrade_command(options));
    }
}

void upgrade_if_due(const Stores& stores) {
    for (Store* store : stores.existing()) {
        if (store->needs_upgrade()) store->migrate(tables_of(store->layer()));
    }
}

}  // namespace chainkeep::cli
