#pragma once

#include "engine/plan/plan.hpp"

namespace chainkeep {

/// What a loader may read of the store. Each read stops with `stop`.
StoredInputs inputs_of(TableReader& store, const Coverage& coverage, const std::stop_token& stop = {});

/// Does the jobs of a fetched loader, from a node or from its raw table.
class ReplyJobs {
  public:
    ReplyJobs(const Indexer& indexer, const Goal& goal)
        : indexer_(indexer), goal_(goal), loader_(*goal.loader.as<FetchedLoader>()) {}

    /// How far a fetch has got, and what at the end of that no node has kept.
    struct Fetched {
        Position end = 0;
        Range lost;
        std::string cause;
    };
    /// Throws GaveUp, NotYet or a Conflict; and for an audit, NotKept.
    Fetched fetch(const Job& job, const RetryBudget& budget) const;
    /// Throws BadData if the raw table is damaged.
    void replay(const Job& job, const std::stop_token& stop) const;
    /// Adds to `batch` the rows that the replies in the raw table of `store` give, which may be another store. Throws
    /// the same.
    void read_kept(TableReader& store, const Job& job, Batch& batch, const std::stop_token& stop) const;

    /// Why no node has the first replies of `range`; nothing if one has any of them, or there is nothing to ask.
    std::optional<std::string> probe(Range range, const Coverage& coverage, const RetryBudget& budget) const;
    /// The same for one block, which need not be stored.
    std::optional<std::string> probe(const Link& block, const RetryBudget& budget) const;

  private:
    Fetched try_fetch(const Job& job, size_t attempt, const RetryBudget& budget) const;
    std::unique_ptr<Replies> ask(Inquiry inquiry, size_t attempt, const RetryBudget& budget) const;
    Inquiry inquiry_of(const Job& job, QuestionSpan questions) const;
    std::string reply_before(const Job& job) const;
    void read(const Question& question, ReplyParser& parser,
              const std::function<void(const Replies::Feed&)>& get) const;
    std::optional<std::string> lack_of(Replies& replies, size_t index, const Question& question) const;
    /// The position of the first later question that a node can answer.
    std::optional<Position> end_of_loss(Replies& replies, const Questions& questions, size_t first_lost) const;
    std::optional<std::string> confirmed_lack(const Inquiry& inquiry, const RetryBudget& budget) const;
    Position fresh_from() const;

    const Indexer& indexer_;
    const Goal& goal_;
    const FetchedLoader& loader_;
};

}  // namespace chainkeep
