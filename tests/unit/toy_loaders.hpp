#pragma once

#include <gtest/gtest.h>

#include "engine/indexer.hpp"
#include "engine/plan/bounds.hpp"
#include "memory_store.hpp"
#include "scripted_source.hpp"

/// Four toy loaders, one of each sort. Each has a table of its own name, with a `value` and a `note` at each position.
///
///     blocks     chain       a7       the block's name, or `a7'` once it is flipped; no row at an empty position
///     rewards    fetched     a7       the node's reply, which is the script's state there; it needs `blocks`
///     summaries  derived     (a7)     from `rewards`
///     steps      looks back  a6>a7    from `rewards`, and the last stored one before it
namespace chainkeep::test {

/// They are of this layer so that its real datasets can read their blocks.
inline constexpr Layer toy_layer = Layer::execution;
inline constexpr uint64_t toy_chunk_size = 10;

/// With these options `rewards` asks for more, and notes `wide`. The state tables keep only options that they know.
inline const LoaderOptions wide_options{{"snapshots", "wide"}};

/// How a process is started.
struct ToyFlags {
    Scope scope{.raw = true, .derived = true};
    std::vector<std::string_view> loaders{"blocks", "rewards", "summaries", "steps"};
    bool has_node = true;
    /// This loader is at version 2, and notes `v2`.
    std::string_view newer;
    /// The newest `rewards` are provisional.
    bool needs_state = false;
};

/// Stands for one process, which shares only the store with others. It has one worker, and never waits to try again.
class ToyProcess {
  public:
    ToyProcess(MemoryStore& store, const Script& script, const ToyFlags& flags = {});

    /// Adds a loader to the catalogue, and chooses it.
    void add(std::unique_ptr<const Loader> loader);

    /// Each of these two looks at the head first.
    void sync(const Bounds& bounds = {});
    void reconcile();
    void transform();

    Catalogue catalogue;
    ScriptedSource source;
    Indexer indexer;
};

/// A script and a store, with the rows that the one should put in the other.
class ToyTest : public testing::Test {
  protected:
    ToyProcess start(const ToyFlags& flags = {}) { return {store, script, flags}; }

    /// Each expects its tables to have the script's rows in `ranges`, and no others.
    void expect_blocks(const std::vector<Range>& ranges) const;
    void expect_others(const std::vector<Range>& ranges) const;
    void expect_all(const std::vector<Range>& ranges) const;

    /// The script's state at each position.
    Values states_in(const std::vector<Range>& ranges) const;

    Script script;
    MemoryStore store{toy_layer, toy_chunk_size};
};

/// The positions of `ranges`, in the order given.
std::vector<Position> positions_in(const std::vector<Range>& ranges);

}  // namespace chainkeep::test
