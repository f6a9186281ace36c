#include "catalogue/loaders.hpp"
#include "cli/stores.hpp"
#include "cli/verbs/verbs.hpp"

namespace chainkeep::cli {

int migrate(const Options& options, const std::stop_token& stop) {
    const Stores stores(options, stop);
    const bool execution = !options.rpc_urls.empty() || !stores.execution->settings().empty();
    const bool consensus = !options.beacon_urls.empty() || !stores.consensus->settings().empty() || !execution;
    for (Store* store : {consensus ? stores.consensus.get() : nullptr, execution ? stores.execution.get() : nullptr}) {
        if (store == nullptr) continue;
        store->migrate(StoredTables(*store).all);
        fmt::print("the {} layer in {} is at format {}\n", name_of(store->layer()), store->location(), format_version);
    }
    return 0;
}

}  // namespace chainkeep::cli
