#pragma once

#include "node/logs/log_query.hpp"

namespace chainkeep {

/// One job's use of `eth_getLogs`, with the guards that stand in for a proof.
class LogScan {
  public:
    /// `route` has only endpoints that are usable. `whole` is the due range that the job is a part of.
    LogScan(LogEndpoints& endpoints, Route route, Range whole)
        : endpoints_(endpoints),
          route_(std::move(route)),
          whole_(whole),
          must_sample_(endpoints.nodes.endpoint_count() > 1) {}

    /// How many blocks are worth one `ask`.
    uint64_t step(const std::vector<execution::LogFilter>& filters) const;
    /// The logs of `range` that pass any of the filters. It ends `range` sooner if they are too many to hold. Throws
    /// GaveUp, or StartOver if an endpoint fails the sample.
    execution::LogsByBlock ask(const std::vector<execution::LogFilter>& filters, Range& range);

    Headers& headers() { return headers_; }
    /// The endpoints whose word has been taken.
    const std::set<const Endpoint*>& believed() const { return believed_; }
    /// Throws Retryable or GaveUp unless each endpoint that answered is still on the right chain.
    void confirm() { endpoints_.nodes.confirm(route_.nodes_asked(), route_.budget()); }

  private:
    /// One `ask`, as far as it has got.
    struct Asking {
        const std::vector<execution::LogFilter>& filters;
        /// For each filter.
        std::vector<RangeSet> left;
        execution::LogsByBlock found;
        std::vector<std::pair<LogQuery, const Endpoint*>> answered;
        /// Single blocks that have more logs than an endpoint gives.
        std::vector<LogQuery> crowded;
        size_t calls = 0;
        size_t logs = 0;

        void take(const LogQuery& query, execution::LogsByBlock blocks);
        /// Every filter has been answered before this.
        Position answered_end() const;
    };

    LogEndpoints::Lessons& lessons() const { return endpoints_.of(route_.endpoint()); }
    std::vector<LogQuery> next_queries(const Asking& asking) const;
    void ask_once(Asking& asking);
    void settle(Asking& asking, const LogQuery& query, RpcAnswer answer);
    void note_refusal(Asking& asking, const LogQuery& query, const RpcAnswer& answer);
    execution::LogsByBlock read_counting_faults(const LogQuery& query, RpcAnswer answer);
    bool is_cut(const LogQuery& query, const execution::LogsByBlock& logs);

    Position block_with_any_log(const Asking& asking, const Sampler::Search& search);
    void check_sample(const Asking& asking, const execution::BlockLogs& receipts);
    void probe(const execution::BlockLogs& truth);

    LogEndpoints& endpoints_;
    Route route_;
    Range whole_;
    /// With several endpoints, each job is sampled, as the even samples may all fall to the honest ones.
    bool must_sample_;
    /// A narrow answer may have no block with a log, and then its sample goes on in the next one.
    uint64_t searched_in_vain_ = 0;
    Headers headers_{route_, endpoints_.nodes.chain()};
    std::set<const Endpoint*> believed_;
};

}  // namespace chainkeep
