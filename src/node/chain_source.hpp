#pragma once

#include "node/survey.hpp"
#include "source/source.hpp"

namespace chainkeep {

/// The blocks of a chain, from a set of nodes. It sends each piece of work only to the endpoints that the survey found
/// to have it. A layer adds how its nodes are asked.
class ChainSource : public Source {
  public:
    size_t endpoint_count() const override { return survey_.endpoints().size(); }
    double round_trip_seconds() const override;
    ChainView survey(const RetryBudget& budget) override { return survey_.run(budget); }
    ChainView view() const override { return survey_.view(); }
    Position oldest(Position from, const RetryBudget& budget) override;
    Edges fetch(Range range, Tie tie, size_t attempt, const RecordVisitor& visit, const RetryBudget& budget) override;
    std::unique_ptr<Replies> ask(const Inquiry& inquiry, size_t attempt, const RetryBudget& budget) override;
    void read_headers(const std::function<void(ChainReader&)>& work, const RetryBudget& budget) override;

    /// The endpoints whose heads cover `range`, in the order to try them. Throws Retryable if there are none. After an
    /// outage each must pass `check`, and prove that it is still the node that was surveyed.
    Route route_to(Range range, size_t attempt, const RetryBudget& budget, const Route::Check& check = nullptr);
    /// The same among those that are `usable`.
    using Usable = std::function<bool(const Endpoint&)>;
    Route route_among(const Usable& usable, Range range, size_t attempt, const RetryBudget& budget,
                      const Route::Check& check = nullptr);
    /// As `fetch`, with the records of the reader that `make_reader` gives.
    Edges walk(Range range, Tie tie, size_t attempt, const RecordVisitor& visit, const RetryBudget& budget,
               const std::function<std::unique_ptr<ChainReader>(Route&)>& make_reader);
    virtual std::unique_ptr<ChainReader> read(Route& route, Range range) = 0;
    auto endpoints() const {
        return survey_.endpoints() | std::views::transform([](const Endpoint& endpoint) { return &endpoint; });
    }
    /// The endpoints that have the chain's head. Throws the same.
    Route route_to_head(const RetryBudget& budget);
    /// A URL can come to serve another node without an outage, so before their answers are stored `nodes` must pass
    /// `check`, which by default is `check_chain`. Throws Retryable if another endpoint may do better.
    void confirm(const std::vector<Route::Node>& nodes, const RetryBudget& budget, const Route::Check& check = nullptr);

  protected:
    /// Makes the first survey.
    ChainSource(const std::vector<NodeUrl>& urls, const FetchPolicy& policy, std::unique_ptr<NodeApi> api,
                const std::stop_token& stop);

    virtual Position ask_oldest(Route& route, Position from) = 0;

    /// Passes on the answer to one of an inquiry's questions.
    using Answers = std::function<void(size_t index, const Replies::Feed&)>;
    virtual Answers answers(Route& route, const Inquiry& inquiry) = 0;
    /// The check that an endpoint's validated head covers `last`, and that its chain has `anchor`, or else the
    /// finalized block.
    virtual Route::Check covering(Position last, const std::optional<Link>& anchor) = 0;

    /// Throws Retryable unless the route's endpoint still has the finalized block.
    void check_chain(Route& route) const;
    Survey& surveyed() { return survey_; }

  private:
    Edges walk_over(Route& route, Range range, Tie tie, const RecordVisitor& visit,
                    const std::function<std::unique_ptr<ChainReader>(Route&)>& make_reader);
    /// One quick look, even after a stop.
    bool is_still_on_chain(const Route& route) const;
    class RoutedReplies;

    void check_identity(Route& route) const;
    Route route_over(std::vector<Route::Node> nodes, const RetryBudget& budget,
                     const Route::Check& check = nullptr) const;
    /// Does `work` with each endpoint alone, and throws only if it fails with all.
    void with_each(const std::vector<Route::Node>& nodes, const RetryBudget& budget,
                   const std::function<void(Route&)>& work) const;

    Survey survey_;

    /// A run asks the same two or three times as it starts, which from a distant node would cost half a second.
    struct Answer {
        Position from = 0;
        Position oldest = 0;
        double good_until = 0;
    };
    std::mutex mutex_;
    Answer last_oldest_;
};

/// The first position from `from` on that `reader`'s node has history for, on a chain where positions may be empty.
Position find_oldest(ChainReader& reader, Position from, const Link& head);

}  // namespace chainkeep
