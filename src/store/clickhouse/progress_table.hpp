#pragma once

#include "store/bookkeeping.hpp"
#include "store/clickhouse/cutoff.hpp"
#include "store/clickhouse/schema.hpp"

namespace chainkeep::clickhouse {

/// `transformer_progress` is a real table, as users insert into it to have chunks derived again. It is a copy of the
/// ledger's rows that may lag, and so never says `completed` too soon; a row of anyone else's is such a request.
class ProgressTable {
  public:
    ProgressTable(Client& client, const Schema& schema) : client_(client), schema_(schema) {}

    /// Copies what the ledger has that is newer than the copy.
    void catch_up() const;
    /// Before a commit: withdraws the rows of what it leaves underived. If it never lands, they are requests.
    /// `written_at` is that of the commit's entry, whose rows must outrank these.
    void withdraw(const Bookkeeping& books, uint64_t written_at) const;
    /// After it: catches up, and clears the requests that it has met, whatever their keys.
    void publish(const Commit& commit, const Bookkeeping& books) const;
    /// Deletes the rows of the chunks that have expired.
    void expire(std::span<const Cutoff> cutoffs) const;
    /// The rows that users have added or deleted.
    Requests requests();

  private:
    void copy(std::string_view more_rows) const;
    /// It compares one sum with the coverage, which costs far less than finding the rows that differ.
    bool is_exact_copy() const;
    Requests differences() const;

    Client& client_;
    const Schema& schema_;
    /// A look that finds nothing holds until then, so that looking takes a small share of the time.
    std::atomic<double> next_look_ = 0;
};

}  // namespace chainkeep::clickhouse
