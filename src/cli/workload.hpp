#pragma once

#include "cli/options.hpp"
#include "engine/pipeline.hpp"
#include "engine/progress.hpp"

namespace chainkeep::cli {

/// The two layers of the store that `--store` names.
struct Stores {
    Stores(const Options& options, const std::stop_token& stop) : Stores(options.store_options(stop)) {}
    explicit Stores(const StoreOptions& options)
        : consensus(open_store(options, Layer::consensus)),
          execution(open_store(options, Layer::execution)),
          check(*consensus, *execution) {}

    /// The layers that the store has. Throws if it has none.
    std::vector<Store*> existing() const;

    std::unique_ptr<Store> consensus;
    std::unique_ptr<Store> execution;
    LayerCheck check;
};

/// Does `work` on each pipeline side by side, and shows the progress. One that gives up does not stop the others;
/// its GaveUp is thrown when they have ended.
void run_pipelines(const std::vector<Pipeline>& pipelines,
                   const std::function<void(const Pipeline&, Progress&, const std::stop_token&)>& work,
                   const std::stop_token& stop);

}  // namespace chainkeep::cli
