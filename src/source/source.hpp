#pragma once

#include "base/stop.hpp"
#include "net/retry.hpp"
#include "source/chain_view.hpp"
#include "source/chain_walk.hpp"
#include "source/replies.hpp"

namespace chainkeep {

/// The nodes' chain is no longer the one that is stored, and only the user can say which is right.
struct ChainParted : Error {
    ChainParted(Layer of, Position replace_from, std::string_view how)
        : Error("{}; nothing was changed", how), layer(of), start(replace_from) {}

    Layer layer;
    /// The two chains agree before this.
    Position start;
};

inline constexpr std::string_view history_advice = "chainkeep import --from FOLDER reads older ones from era files";

/// Every node has dropped this position from its history, so there is no use in trying again.
struct Unavailable : Error {
    explicit Unavailable(Position at)
        : Error("the nodes have pruned their history up to {} and beyond ({})", at, history_advice), position(at) {}

    Position position;
};

/// A fetch had to end early, and the records that it has visited are right. The cause is nested in it.
struct CutShort : Error {
    CutShort() : Error("the fetch was cut short") {}
};

/// Waits between two looks at the head. It belongs to the thread that made it.
class Watch {
  public:
    virtual ~Watch() = default;

    /// Returns after `seconds`, or sooner if a node announces something.
    virtual void wait(double seconds, const std::stop_token& stop) { sleep_seconds(seconds, stop); }
};

/// Where the engine gets a loader's records. Each call retries its requests, and throws GaveUp in the end.
class Source {
  public:
    virtual ~Source() = default;

    virtual size_t endpoint_count() const = 0;
    /// To the nearest node.
    virtual double round_trip_seconds() const = 0;

    /// Asks the nodes afresh, and gives the head and the finalized block of the chain that is to be believed.
    virtual ChainView survey(const RetryBudget& budget) = 0;
    /// What the last survey gave.
    virtual ChainView view() const = 0;
    /// The first position from `from` on for which some node has kept its history.
    virtual Position oldest(Position from, const RetryBudget& budget) = 0;
    /// The first position whose time is `time` or later. Nothing if that cannot be told yet.
    virtual std::optional<Position> first_from(Timestamp time, const RetryBudget& budget) = 0;
    /// Nothing if that cannot be told yet.
    virtual std::optional<Timestamp> time_of(Position position, const RetryBudget& budget) = 0;

    /// Visits the canonical records of `range` in order, and proves that there are no others. Only once it returns
    /// are they known to be right, unless it throws CutShort. After a Retryable, the next `attempt` starts at another
    /// endpoint.
    virtual Edges fetch(Range range, Tie tie, size_t attempt, const RecordVisitor& visit,
                        const RetryBudget& budget) = 0;
    /// Starts to ask the nodes that have the inquiry's chain. Throws Retryable if there are none.
    virtual std::unique_ptr<Replies> ask(const Inquiry& inquiry, size_t attempt, const RetryBudget& budget) = 0;
    /// Lends `work` the headers of the chain, whose head is the reader's tip.
    virtual void read_headers(const std::function<void(ChainReader&)>& work, const RetryBudget& budget) = 0;

    virtual std::unique_ptr<Watch> watch() { return std::make_unique<Watch>(); }
};

}  // namespace chainkeep
