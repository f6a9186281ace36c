#pragma once

#include <deque>

#include "catalogue/layer_check.hpp"
#include "cli/nodes.hpp"
#include "cli/settings/selection.hpp"
#include "consensus/labels.hpp"
#include "contracts/event_source.hpp"

namespace chainkeep::cli {

enum class Repeats : uint8_t { never, again_and_again, following };

/// What a run does to the store, as its notices tell other processes.
enum class Purpose : uint8_t { filling, mending, importing, reading };

/// The one place where a run is put together: for each layer, its catalogue, its store and its nodes.
class Wiring {
  public:
    /// `nodes` may be null, and may lack either layer.
    Wiring(const Options& options, const Stores& stores, Nodes* nodes)
        : options_(options), stores_(stores), nodes_(nodes), cross_check_(*stores.consensus, *stores.execution) {}

    /// Adds a layer, if the store has a network for it. Without `validators`, a store that was narrowed stays so.
    void add(Layer layer, const Selection& selection, Scope scope,
             const std::optional<consensus::ValidatorFilter>& validators = std::nullopt);
    /// Before `add`: tells when those validators' duties began, so that adding one asks for nothing from before that.
    void note_idle(const consensus::Labels& validators) { idle_ = validators; }
    /// Adds each layer that the store has, with its remembered options, for work that chooses its loaders itself.
    void add_stored_layers();

    /// What `--loaders` and the range flags name of one indexer's loaders.
    Target target_of(const Indexer& indexer) const;

    /// Does `work` on each layer side by side, and shows the progress. A layer's events come after its blocks, unless
    /// both follow. One that gives up does not stop the other; its
    /// GaveUp is thrown when they have ended. False if nothing was due.
    bool run(Repeats repeats, const std::function<void(Indexer&, const std::stop_token&)>& work,
             const std::stop_token& stop);

    /// `add_stored_layers` makes it `mending`.
    Purpose purpose = Purpose::filling;

  private:
    void add_chain(const ChainLoader& chain, const Selection& selection, Scope scope);

    const Options& options_;
    const Stores& stores_;
    Nodes* nodes_;
    LayerCheck cross_check_;
    consensus::Labels idle_;
    std::map<Layer, Catalogue> catalogues_;
    /// A part of those for each indexer.
    std::deque<Catalogue> parts_;
    std::optional<EventSource> events_;
    std::vector<std::unique_ptr<Indexer>> indexers_;
};

/// For work that has no end, and for which being stopped is success.
int until_stopped(const std::function<void()>& work);

}  // namespace chainkeep::cli
