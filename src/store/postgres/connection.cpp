#include "store/postgres/connection.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <libpq-fe.h>
#include <poll.h>

#include "base/stop.hpp"
#include "codec/text.hpp"
#include "store/postgres/password_guard.hpp"
#include "store/text_row.hpp"

namespace chainkeep::postgres {
namespace {

using namespace std::string_view_literals;

constexpr int oldest_version = 13;
/// As `require_auth`, it allows every way to log in but that one.
constexpr const char* not_in_clear = "!password";

/// libpq's messages run over several lines, and name the server again before the cause.
std::string cause_in(std::string_view message) {
    for (const std::string_view lead : {"FATAL:"sv, "failed:"sv}) {
        if (const size_t at = message.find(lead); at != std::string_view::npos) {
            message.remove_prefix(at + lead.size());
            break;
        }
    }
    return excerpt(message.substr(0, message.find('\n')));
}

/// Lost connections, shutdowns, deadlocks and time-outs, by appendix A of PostgreSQL's manual.
bool is_passing(std::string_view state) {
    return state.starts_with("08") || state.starts_with("57P") || state.starts_with("40") || state == "25P03" ||
           state == "25006" || state == "53300" || state == "55P03";
}

std::string label_of(const std::string& uri) {
    auto values = settings_in(uri);
    return fmt::format("postgres://{}{}{}/{}", values["host"], values["port"].empty() ? "" : ":", values["port"],
                       values["dbname"]);
}

[[noreturn]] void fail_to_connect(std::string_view label, std::string_view message, bool is_up, bool guards_password) {
    if (guards_password && message.contains(not_in_clear)) {
        throw Error(
            "{} asks for the password in clear, and nothing has verified that server; add sslmode=verify-full to the "
            "URL, or require_auth=password to send it anyway",
            label);
    }
    // The last is a full PgBouncer's.
    constexpr std::array passing{"too many", "slots",   "system is",          "refused",
                                 "closed",   "timeout", "no more connections"};
    if (!is_up || std::ranges::any_of(passing, [&](const char* words) { return message.contains(words); }))
        throw Retryable("cannot connect to {}: {}", label, cause_in(message));
    throw Error("{} refuses us: {}", label, cause_in(message));
}

}  // namespace

Connection::Connection(const std::string& uri, std::string label, bool guards_password)
    : label_(std::move(label)), connection_(nullptr, PQfinish) {
    // The URI overrides what stands before it. The name lets others end the sessions of a worker whose lease ran out.
    const std::array keys{"connect_timeout", "keepalives_idle",  "tcp_user_timeout", "require_auth",
                          "dbname",          "application_name", "client_encoding",  static_cast<const char*>(nullptr)};
    const std::string name = "chainkeep " + worker_id();
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets any by now
    const char* timeout = std::getenv("PGCONNECT_TIMEOUT") == nullptr ? "10" : nullptr;
    const std::array<const char*, 8> values{
        timeout, "15", "60000", guards_password ? not_in_clear : nullptr, uri.c_str(), name.c_str(), "UTF8", nullptr};
    const auto connect = [&] {
        connection_.reset(PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/1));
        return PQstatus(connection_.get()) == CONNECTION_OK;
    };
    if (!connect()) {
        // A server that is up and refuses us twice will go on doing so, unless it is only full or slow.
        const bool is_up = PQpingParams(keys.data(), values.data(), 1) == PQPING_OK;
        if (!is_up || !connect()) fail_to_connect(label_, PQerrorMessage(connection_.get()), is_up, guards_password);
    }
    if (PQserverVersion(connection_.get()) / 10'000 < oldest_version) {
        const char* version = PQparameterStatus(connection_.get(), "server_version");
        throw Error("{} is PostgreSQL {}, and chainkeep needs {} or later", label_,
                    excerpt(version != nullptr ? version : "of no known version"), oldest_version);
    }
    PQsetNoticeProcessor(connection_.get(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
    // The default way to compress large values would cost more than all else in a commit.
    run("SELECT set_config(name, 'lz4', false) FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = "
        "ANY (enumvals)");
}

void Connection::fail(const pg_result* result) {
    const char* state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char* primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const std::string cause = primary != nullptr ? excerpt(primary) : cause_in(PQerrorMessage(connection_.get()));
    if (state == nullptr || is_passing(state)) throw Retryable("{}: {}", label_, cause);
    if (state == "23505"sv || state == "23514"sv) throw Overtaken("{}: {}", label_, cause);
    throw Error("{}: {}", label_, cause);
}

Connection::Result Connection::checked(pg_result* result) {
    Result owned(result, PQclear);
    if (PQresultStatus(result) == PGRES_FATAL_ERROR || PQresultStatus(result) == PGRES_BAD_RESPONSE) fail(result);
    return owned;
}

std::vector<std::vector<std::string>> Connection::run(const std::string& sql) {
    const Result result = checked(PQexec(connection_.get(), sql.c_str()));
    std::vector<std::vector<std::string>> rows(PQntuples(result.get()));
    for (int row = 0; row < PQntuples(result.get()); ++row) {
        for (int column = 0; column < PQnfields(result.get()); ++column)
            rows[row].emplace_back(PQgetvalue(result.get(), row, column));
    }
    return rows;
}

void Connection::await(const std::string& sql, const std::stop_token& stop) {
    constexpr int poll_ms = 100;
    throw_if_stopped(stop);
    if (PQsendQuery(connection_.get(), sql.c_str()) == 0) fail(nullptr);
    while (true) {
        while (PQisBusy(connection_.get()) != 0) {
            throw_if_stopped(stop);
            pollfd socket{.fd = PQsocket(connection_.get()), .events = POLLIN};
            ::poll(&socket, 1, poll_ms);
            if (PQconsumeInput(connection_.get()) == 0) fail(nullptr);
        }
        PGresult* next = PQgetResult(connection_.get());
        if (next == nullptr) return;
        checked(next);
    }
}

void Connection::select(const std::string& sql, const Table& table, const RowVisitor& visit) {
    if (PQsendQuery(connection_.get(), sql.c_str()) == 0) fail(nullptr);
    PQsetSingleRowMode(connection_.get());
    TextRow row(table);
    while (PGresult* next = PQgetResult(connection_.get())) {
        const Result result = checked(next);
        if (PQntuples(next) == 0) continue;
        for (int column = 0; column < PQnfields(next); ++column) {
            row.cells[column] = std::string_view(PQgetvalue(next, 0, column), PQgetlength(next, 0, column));
            if (PQgetisnull(next, 0, column) != 0) row.cells[column].reset();
        }
        visit(row);
    }
}

void Connection::copy(const std::string& target,
                      const std::function<void(const std::function<void(std::string_view)>&)>& send) {
    checked(PQexec(connection_.get(), fmt::format("COPY {} FROM STDIN (FORMAT binary)", target).c_str()));
    const auto put = [&](std::string_view bytes) {
        if (PQputCopyData(connection_.get(), bytes.data(), static_cast<int>(bytes.size())) != 1) fail(nullptr);
    };
    put("PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"sv);
    send(put);
    put("\377\377");
    if (PQputCopyEnd(connection_.get(), nullptr) != 1) fail(nullptr);
    while (PGresult* next = PQgetResult(connection_.get())) checked(next);
}

std::string Connection::literal(std::string_view text) {
    const std::unique_ptr<char, void (*)(void*)> quoted(PQescapeLiteral(connection_.get(), text.data(), text.size()),
                                                        PQfreemem);
    if (!quoted) fail(nullptr);
    return quoted.get();
}

Pool::Pool(const StoreOptions& options)
    : uri_(options.location), label_(label_of(uri_)), guards_password_(guards_password(uri_)), retries_(options) {}

void Pool::once(const std::function<void(Connection&)>& work) {
    std::unique_ptr<Connection> connection;
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
        connection = std::move(idle_.back());
        idle_.pop_back();
    }
    if (!connection) connection = std::make_unique<Connection>(uri_, label_, guards_password_);
    retries_.note_contact();
    try {
        work(*connection);
    } catch (const Retryable&) {
        // Whatever ended this session has most likely ended the others.
        const std::scoped_lock lock(mutex_);
        idle_.clear();
        throw;
    }
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(connection));
}

}  // namespace chainkeep::postgres
