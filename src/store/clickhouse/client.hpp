#pragma once

#include <map>

#include "net/http.hpp"
#include "store/database.hpp"

namespace chainkeep::clickhouse {

/// Settings for one statement.
using Settings = std::map<std::string, std::string>;

/// The server refused a statement, and another try would do no better.
struct Refusal : Error {
    /// A change is not finished on a replica that is down.
    static constexpr int unfinished = 341;
    static constexpr int access_denied = 497;

    Refusal(int number, std::string_view label, std::string_view words) : Error("{}: {}", label, words), code(number) {}

    int code;
};

/// ClickHouse's HTTP interface. Each call is one try: it throws Retryable where another may do better, and else Error.
class Client {
  public:
    /// An archive is only read, and with no settings, which a read-only user may not change.
    enum class Role : uint8_t { store, archive };

    /// `options.location` is `clickhouse://user:password@host:port/database`, or `clickhouses://` for TLS.
    Client(const StoreOptions& options, Role role);

    /// Scheme, host and port, and no credentials.
    const std::string& label() const { return label_; }
    /// Empty if the URL names none.
    const std::string& database() const { return database_; }
    DatabaseRetry& retries() { return retries_; }

    /// Throws for a server that is too old to hold a store.
    void check_version();

    std::vector<std::vector<std::string>> run(const std::string& sql, const Settings& settings = {});
    /// Streams the rows of a query that has the columns of `table`.
    void select(const std::string& sql, const Table& table, const RowVisitor& visit);
    /// Passes on the bytes of a query's reply as they come.
    void stream(const std::string& sql, const std::function<void(std::string_view)>& feed);
    /// `sql` ends in the format of the data.
    void insert(const std::string& sql, Upload data, Settings settings);
    void insert(const std::string& sql, std::string_view data, Settings settings);

  private:
    using Cells = std::vector<std::optional<std::string_view>>;

    HttpRequest statement(const std::string& sql, const Settings& settings = {}) const;
    HttpRequest request(const Settings& parameters) const;
    void perform(HttpRequest request, const std::function<void(const Cells&)>& visit);
    [[noreturn]] void fail(const HttpReply& reply) const;

    Role role_;
    std::string base_;
    std::string label_;
    std::string database_;
    std::string user_;
    std::string password_;
    DatabaseRetry retries_;
};

/// `text` as a constant of SQL.
std::string literal(std::string_view text);

}  // namespace chainkeep::clickhouse
