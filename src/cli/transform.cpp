#include "cli/loaders.hpp"
#include "cli/progress_display.hpp"
#include "cli/verbs.hpp"
#include "consensus/blocks/loader.hpp"
#include "engine/network.hpp"

namespace chainkeep::cli {

int transform_batch(const Options& options, const std::stop_token& stop) {
    const bool blocks = is_enabled(options, "blocks");
    const auto store = open_store(options.store, Layer::consensus);
    const StoreInfo info = existing_info(*store);
    store->create(info, tables_of(store->layer()));

    ProgressDisplay display("slots");
    if (const auto spec = stored_spec(*store); spec && blocks) {
        const consensus::BlocksLoader loader(*spec);
        const Scope scope{.derived = true, .senders = !options.skip_senders};
        transform({loader, *store, nullptr, scope, info.chunk_size}, options.worker_count(), display.progress(), stop);
    }
    display.finish();
    return 0;
}

}  // namespace chainkeep::cli
