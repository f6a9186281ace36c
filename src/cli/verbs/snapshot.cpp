#include "store/parquet/snapshot.hpp"

#include "cli/stores.hpp"
#include "cli/verbs/verbs.hpp"

namespace chainkeep::cli {

int snapshot(const Options& options, const std::stop_token& stop) {
    if (options.snapshot_folder.empty())
        throw UsageError("give the folder to make, as in: chainkeep snapshot ./backup");
    const StoreOptions store = options.store_options(stop);
    if (store.location.contains("://"))
        throw UsageError("only a Parquet store has snapshots; a database has its own, such as pg_dump or BACKUP");
    Stores(store).existing();
    const size_t files = make_snapshot(store.location, options.snapshot_folder, stop);
    fmt::print("{} is a snapshot of {}, with {} files\n", options.snapshot_folder, store.location, files);
    return 0;
}

}  // namespace chainkeep::cli
