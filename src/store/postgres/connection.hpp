#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "store/database.hpp"

struct pg_conn;
struct pg_result;

namespace chainkeep::postgres {

/// Another commit got in between: a row was there already, or a prune has dropped its partition.
struct Overtaken : Error {
    using Error::Error;
};

/// One session. Its calls throw Retryable where a new session may do better, and else Error.
class Connection {
  public:
    Connection(const std::string& uri, std::string label, bool guards_password);

    /// `sql` may be several statements, which then succeed or fail as one. Gives the rows of the last.
    std::vector<std::vector<std::string>> run(const std::string& sql);
    /// For statements that may take long. Throws Interrupted soon after `stop` is requested.
    void await(const std::string& sql, const std::stop_token& stop);
    /// Streams the rows of a query that has the columns of `table`.
    void select(const std::string& sql, const Table& table, const RowVisitor& visit);
    /// Runs a binary COPY of the rows that `send` passes to its argument.
    void copy(const std::string& target, const std::function<void(const std::function<void(std::string_view)>&)>& send);

    /// `text` as a constant of SQL.
    std::string literal(std::string_view text);

  private:
    using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

    Result checked(pg_result* result);
    [[noreturn]] void fail(const pg_result* result);

    std::string label_;
    std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

/// Sessions to one database, for any number of threads.
class Pool {
  public:
    /// Throws UsageError for a URI that libpq cannot read.
    explicit Pool(const StoreOptions& options);

    /// Host, port and database, and no credentials.
    const std::string& label() const { return label_; }

    /// Lends `work` a session. If it throws the session is closed, which rolls back whatever it left open.
    void once(const std::function<void(Connection&)>& work);
    /// The same, again after a lost connection or a deadlock: `work` must be safe to repeat.
    void with(const std::function<void(Connection&)>& work) {
        retries_.run([&] { once(work); });
    }

  private:
    std::string uri_;
    std::string label_;
    bool guards_password_;
    DatabaseRetry retries_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace chainkeep::postgres
