#pragma once

#include <deque>

#include "catalogue/layer_check.hpp"
#include "cli/nodes.hpp"
#include "cli/settings/selection.hpp"

namespace chainkeep::cli {

enum class Repeats : uint8_t { never, again_and_again, following };

/// The one place where a run is put together: for each layer, its catalogue, its store and its nodes.
class Wiring {
  public:
    /// `nodes` may be null, and may lack either layer.
    Wiring(const Options& options, const Stores& stores, Nodes* nodes)
        : options_(options), stores_(stores), nodes_(nodes), cross_check_(*stores.consensus, *stores.execution) {}

    /// Adds a layer, if the store has a network for it. Without `validators`, a store that was narrowed stays so.
    void add(Layer layer, const Selection& selection, Scope scope,
             const std::optional<consensus::ValidatorFilter>& validators = std::nullopt);
    /// Adds each layer that the store has, with its remembered options, for work that chooses its loaders itself.
    void add_stored_layers();

    /// Does `work` on each layer side by side, and shows the progress. One that gives up does not stop the other; its
    /// GaveUp is thrown when they have ended. False if nothing was due.
    bool run(Repeats repeats, const std::function<void(Indexer&, const std::stop_token&)>& work,
             const std::stop_token& stop);

  private:
    const Options& options_;
    const Stores& stores_;
    Nodes* nodes_;
    LayerCheck cross_check_;
    std::deque<Catalogue> catalogues_;
    std::vector<std::unique_ptr<Indexer>> indexers_;
};

/// For work that has no end, and for which being stopped is success.
int until_stopped(const std::function<void()>& work);

}  // namespace chainkeep::cli
