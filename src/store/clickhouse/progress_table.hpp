#pragma once

#include "store/clickhouse/schema.hpp"
#include "store/store.hpp"

namespace chainkeep::clickhouse {

/// `transformer_progress` is a real table, as users insert into it to have chunks derived again. It is a copy of the
/// ledger's rows that may lag, and so never says `completed` too soon; a row of anyone else's is such a request.
class ProgressTable {
  public:
    ProgressTable(Client& client, const Schema& schema) : client_(client), schema_(schema) {}

    /// Copies what the ledger has that is newer than the copy.
    void catch_up() const;
    /// Before a commit: withdraws the rows of what it leaves underived. If it never lands, they are requests.
    void withdraw(const Commit& commit) const;
    /// After it: catches up, and clears the requests that it has met, whatever their keys.
    void publish(const Commit& commit) const;
    /// The rows that users have added or deleted.
    Requests requests() const;

  private:
    void copy(std::string_view more_rows) const;
    Requests differences() const;

    Client& client_;
    const Schema& schema_;
};

}  // namespace chainkeep::clickhouse
