#pragma once

#include <atomic>
#include <list>
#include <mutex>

#include "source/source.hpp"
#include "source/sparse_source.hpp"
#include "store/store.hpp"
#include "table/catalogue.hpp"

namespace chainkeep {

/// The hashes of the blocks that both layers have, by their number.
using SharedBlocks = std::map<uint64_t, Hash>;

/// Holds one layer's finalized blocks against what the other layer has of them.
class CrossCheck {
  public:
    virtual ~CrossCheck() = default;

    /// Runs `commit` unless the other layer has, or is committing, another hash for one of `blocks`. Throws BadData.
    virtual void commit_if_agreed(Layer layer, const SharedBlocks& blocks, const std::function<void()>& commit) = 0;
    /// What `layer` has stored at the positions of `range`.
    virtual SharedBlocks stored(Layer layer, Range range) const = 0;
};

/// How many positions a run has to do, and has done with, for whoever shows it.
struct Progress {
    std::atomic<uint64_t> total = 0;
    std::atomic<uint64_t> done = 0;
    /// Fetched by jobs that are under way.
    mutable std::atomic<uint64_t> in_hand = 0;
};

/// A loader that a run is to fill.
struct Chosen {
    const Loader& loader;
    /// The user asked for it. Else it is left out, with a word, if the nodes cannot serve it.
    bool named = true;

    /// How far this process has confirmed its provisional rows, and recorded that they are final.
    std::mutex confirming;
    Position confirmed_end = 0;
    std::optional<Position> finalized;

    /// What is stored more narrowly than is wanted, and no node has any more. The store cannot mark it as unavailable.
    RangeSet cannot_widen;
};

/// One chain of a run: its loaders, between their source and their store.
struct Indexer {
    const Catalogue& catalogue;
    Store& store;
    /// Null when there is no node.
    Source* source = nullptr;
    CrossCheck& cross_check;
    /// Each loader takes from the options those that it knows.
    Scope scope;
    uint32_t workers = 1;
    /// In the order of the catalogue.
    std::list<Chosen> chosen;
    /// It stays with the head, so what cannot be done yet is no failure.
    bool is_following = false;

    /// Gives the records of a sparse chain, in place of `source`.
    SparseSource* sparse_source = nullptr;
    /// The other layer's nodes, if there are any.
    Source* other_source = nullptr;

    /// Is told over which positions the chosen loaders are going to be filled, and again if some are then dropped.
    std::function<void(Range)> on_plan = [](Range /*range*/) {};

    Progress of_chain;
    Progress of_others;

    const ChainLoader& chain() const { return catalogue.chain(); }
    /// Null when there is no node that could answer that loader.
    Source* source_of(const Loader& loader) const {
        return source != nullptr && asks_other_layer(loader) ? other_source : source;
    }
    uint64_t chunk_size_of(const Loader& loader) const { return loader.info().chunk_size(store.chunk_size()); }
    /// As in `blocks 1 to 9`, with the name of a sparse chain before it.
    std::string describe(Range range) const {
        const LoaderInfo& info = chain().info();
        return (info.is_sparse ? fmt::format("the {} of ", info.name) : "") + chainkeep::describe(info.layer, range);
    }
    bool stores_chain() const { return !chosen.empty() && chosen.front().loader.info().is_chain(); }
    /// The chosen loaders beside the chain. `load` leaves out those that only derive.
    auto others() {
        return chosen | std::views::filter([this](const Chosen& one) {
                   const LoaderKind kind = one.loader.info().kind();
                   return kind == LoaderKind::fetched || (kind == LoaderKind::derived && scope.derived);
               });
    }
    Progress& progress_of(const Loader& loader) { return loader.info().is_chain() ? of_chain : of_others; }
};

}  // namespace chainkeep
