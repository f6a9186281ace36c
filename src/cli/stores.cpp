#include "cli/stores.hpp"

#include "catalogue/loaders.hpp"
#include "cli/output/finding_output.hpp"

namespace chainkeep::cli {

std::vector<Store*> Stores::existing() const {
    std::vector<Store*> found{consensus.get(), execution.get()};
    std::erase_if(found, [](Store* store) { return !store->info(); });
    if (found.empty()) throw Error("there is no store at {}; chainkeep sync makes one", consensus->location());
    return found;
}

void Stores::migrate() const {
    for (Store* store : existing()) store->migrate(StoredTables(*store).all);
}

void Stores::require_upgraded(const Options& options) const {
    for (Store* store : existing()) {
        if (!store->needs_upgrade()) continue;
        throw Error("the {} layer in {} must first be upgraded to format {}; run: {}", name_of(store->layer()),
                    store->location(), format_version, upgrade_command(options));
    }
}

std::string upgrade_command(const Options& options) {
    return "chainkeep migrate" + store_flags_of(options);
}

}  // namespace chainkeep::cli
