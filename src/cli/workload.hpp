#pragma once

#include "cli/settings/options.hpp"
#include "engine/pipeline.hpp"
#include "engine/run/progress.hpp"

namespace chainkeep::cli {

/// The two layers of the store that `--store` names.
struct Stores {
    Stores(const Options& options, const std::stop_token& stop) : Stores(options.store_options(stop)) {}
    explicit Stores(const StoreOptions& options)
        : consensus(open_store(options, Layer::consensus)),
          execution(open_store(options, Layer::execution)),
          check(*consensus, *execution) {}

    Store& of(Layer layer) const { return layer == Layer::consensus ? *consensus : *execution; }
    /// The layers that the store has. Throws if it has none.
    std::vector<Store*> existing() const;

    std::unique_ptr<Store> consensus;
    std::unique_ptr<Store> execution;
    LayerCheck check;
};

enum class Run : uint8_t { once, again_and_again, following };

/// Does `work` on each pipeline side by side, and shows the progress. One that gives up does not stop the others;
/// its GaveUp is thrown when they have ended.
void run_pipelines(const std::vector<Pipeline>& pipelines, Run run,
                   const std::function<void(const Pipeline&, Progress&, const std::stop_token&)>& work,
                   const std::stop_token& stop);

/// For work that has no end, and for which being stopped is success.
int until_stopped(const std::function<void()>& work);

}  // namespace chainkeep::cli
