#pragma once

#include "contracts/stored_children.hpp"
#include "execution/events/loader.hpp"
#include "node/logs/log_endpoints.hpp"
#include "source/sparse_source.hpp"

namespace chainkeep {

/// Whether the same run stores the blocks too. Their logs are then worth a short wait, as they cost no request.
enum class Blocks : uint8_t { as_stored, being_stored };

/// Gets the logs that a store's contracts want: from the store's own blocks where it has them, else from receipts above
/// the finalized block and by `eth_getLogs` below it.
class EventSource : public SparseSource {
  public:
    /// Without `nodes`, only the store's blocks can be asked for.
    EventSource(const execution::EventsLoader& loader, StoreReader& store, ExecutionNodes* nodes, Blocks blocks);

    Edges fetch(const Order& order, size_t attempt, const RecordVisitor& visit, const RetryBudget& budget) override;
    Offline offline() override;
    void note_stored(Position begin) override;
    std::vector<Doubt> take_doubts() override;

  private:
    friend class EventFetch;

    /// A range whose logs rest on the word of some endpoints.
    struct Believed {
        Doubt fetched;
        std::set<const Endpoint*> endpoints;
    };
    void check_for_late_children(const Order& order, const Doubt& fetched, const execution::Children& children);

    const execution::EventsLoader& loader_;
    StoreReader& store_;
    std::optional<LogEndpoints> endpoints_;
    Blocks blocks_;
    std::atomic<execution::Sharing> sharing_ = execution::Sharing::across_contracts;
    /// How many of the store's blocks are read at once.
    std::atomic<uint64_t> stored_step_ = 500;
    /// The most blocks to ask a node about at once. When a busy filter cuts a step short, the others' answers are
    /// wasted.
    std::atomic<uint64_t> scan_step_ = no_end / 2;

    /// A job holds it for as long as it uses `children_`.
    std::mutex children_mutex_;
    StoredChildren children_;

    std::mutex mutex_;
    /// Each by its first block.
    std::map<Position, Believed> uncommitted_;
    std::vector<Believed> stored_;
    std::vector<Doubt> doubts_;
};

}  // namespace chainkeep
