#pragma once

#include "contracts/event_source.hpp"
#include "node/logs/log_scan.hpp"
#include "node/logs/receipt_scan.hpp"

namespace chainkeep {

/// One job's fetch. It goes in steps, each of which has one source and ends with a block whose hash is known.
class EventFetch {
  public:
    /// `children` is null where no factory is watched.
    EventFetch(EventSource& source, const Order& order, execution::Children* children, size_t attempt,
               const RetryBudget& budget);

    /// Gives how far it has got.
    Doubt run(const RecordVisitor& visit);
    std::set<const Endpoint*> believed() const { return scan_ ? scan_->believed() : std::set<const Endpoint*>(); }

  private:
    struct Step {
        ScannedLogs found;
        /// The raw table has more of its logs.
        bool adds_to_kept = false;
    };

    /// Each gets the start of `range`.
    Step next_step(Range range);
    std::optional<ScannedLogs> from_store(Range range, const std::vector<execution::LogFilter>& filters);
    Step from_get_logs(Range range);

    bool awaits_stored_block(Position number);
    bool can_scan();
    /// These may end `range` sooner.
    void ask(const std::vector<execution::Selector>& selectors, Range& range, execution::LogsByBlock& found);
    void ask_about_children(const std::vector<execution::Selector>& selectors, Range& range,
                            execution::LogsByBlock& found);
    void visit_kept(Range range, const std::function<void(execution::BlockLogs&)>& visit) const;
    void learn_children(execution::LogsByBlock& blocks);
    void drop_unwanted(execution::BlockLogs& block) const;
    void pass_on(Step step, Range range, const RecordVisitor& visit);

    EventSource& source_;
    const execution::EventsLoader& loader_;
    const Order& order_;
    execution::Children* children_;
    size_t attempt_;
    const RetryBudget& budget_;
    ExecutionNodes* nodes_;
    /// From here on, each block is needed to tell a reorg.
    Position settled_end_;
    RangeSet stored_blocks_;
    std::optional<LogScan> scan_;
    bool has_no_usable_endpoint_ = false;
    size_t logs_passed_on_ = 0;
    /// How far any filter has been asked in this step.
    Position asked_end_ = 0;
};

}  // namespace chainkeep
