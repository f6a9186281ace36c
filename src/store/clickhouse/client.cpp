#include "store/clickhouse/client.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "codec/text.hpp"
#include "net/url.hpp"
#include "store/lease.hpp"
#include "store/text_row.hpp"

namespace chainkeep::clickhouse {
namespace {

constexpr std::pair oldest_version{24, 8};

/// Longer than any statement is allowed to run.
constexpr uint32_t silence_seconds = 660;

/// Of one row, and of a result that is held whole. The longest row is a node's reply, which has the same limit.
constexpr size_t most_held_bytes = 512 << 20;

/// Numbers from ClickHouse's `src/Common/ErrorCodes.cpp`.
constexpr std::array wrong_credentials{192, 193, 194, 516};
/// Time-outs, a busy, restarting or read-only server, too many parts, lost replicas or Keeper, and an insert that came
/// too late for its constraint.
constexpr std::array passing{32,  33,  159, 202, 209, 210, 225, 236, 241, 242,
                             252, 285, 286, 289, 319, 394, 439, 469, 745, 999};

int code_in(std::string_view message) {
    constexpr std::string_view lead = "Code: ";
    const size_t at = message.find(lead);
    int code = 0;
    if (at != std::string_view::npos) std::from_chars(message.begin() + at + lead.size(), message.end(), code);
    return code;
}

void check_held(size_t bytes, std::string_view label) {
    if (bytes > most_held_bytes) throw Error("{} sent a row or a result of over {} MB", label, most_held_bytes >> 20);
}

/// Splits a line of TabSeparated, and undoes its escapes in place.
void split_line(std::span<char> line, std::vector<std::optional<std::string_view>>& cells) {
    cells.clear();
    for (auto next = line.begin();; ++next) {
        const auto end = std::find(next, line.end(), '\t');
        if (std::string_view(next, end) == R"(\N)") {
            cells.emplace_back();
        } else {
            auto out = std::find(next, end, '\\');
            for (auto in = out; in != end; ++in) {
                const bool escaped = *in == '\\' && in + 1 != end;
                const size_t which = escaped ? std::string_view("ntr0bf").find(*++in) : std::string_view::npos;
                *out++ = which == std::string_view::npos ? *in : "\n\t\r\0\b\f"[which];
            }
            cells.emplace_back(std::string_view(next, out));
        }
        next = end;
        if (next == line.end()) return;
    }
}

}  // namespace

std::string literal(std::string_view text) {
    std::string quoted = "'";
    for (const char character : text) {
        if (character == '\'' || character == '\\') quoted += '\\';
        quoted += character;
    }
    return quoted + "'";
}

Client::Client(const StoreOptions& options, Role role) : role_(role), retries_(options) {
    const std::string_view flag = role == Role::store ? "--store" : "--from";
    const UrlParts url = parse_url(options.location, flag);
    const bool secure = url.scheme == "clickhouses";
    if ((!secure && url.scheme != "clickhouse") || url.path.contains('@') || !url.query.empty()) {
        throw UsageError(
            "{} must be clickhouse://user:password@host:port/database; in a password, write @ as %40, / as %2F "
            "and ? as %3F",
            flag);
    }
    const std::string port = !url.port.empty() ? url.port : secure ? "8443" : "8123";
    base_ = fmt::format("{}://{}:{}/", secure ? "https" : "http", url.host, port);
    label_ = fmt::format("{}://{}:{}", url.scheme, url.host, port);
    database_ = url.path.substr(std::min<size_t>(1, url.path.size()));
    if (database_.ends_with('/')) database_.pop_back();
    user_ = url.user.empty() ? "default" : url_decode(url.user);
    password_ = url_decode(url.password);
}

HttpRequest Client::request(const Settings& parameters) const {
    // The server holds its reply back until the statement has ended, so that the status tells the truth.
    std::string url = base_ + "?wait_end_of_query=1&default_format=TabSeparated";
    if (role_ == Role::store) url += "&select_sequential_consistency=1";
    for (const auto& [name, value] : parameters) url += fmt::format("&{}={}", name, url_encode(value));
    return {.url = std::move(url),
            .headers = {"Authorization: Basic " + to_base64(user_ + ":" + password_),
                        "Content-Type: application/octet-stream", "Expect:"},
            .timeout_seconds = silence_seconds,
            .is_stream = true};
}

/// The server lets no GET write.
HttpRequest Client::statement(const std::string& sql, const Settings& settings) const {
    if (role_ == Role::archive) return request({{"query", sql}});
    HttpRequest post = request(settings);
    post.body = sql;
    return post;
}

void Client::fail(const HttpReply& reply) const {
    if (reply.body.contains("for clickhouse-client program")) {
        throw Error(
            "{} is ClickHouse's native port, and chainkeep speaks HTTP; use its HTTP port, mostly 8123, or 8443 with "
            "clickhouses://",
            label_);
    }
    const int code = code_in(reply.body);
    if (std::ranges::contains(wrong_credentials, code) || reply.status == 401) {
        throw Error("{} refuses the user {} or its password", label_, excerpt(user_));
    }
    std::string words = reply.body.substr(code != 0 ? reply.body.find("Code: ") : 0);
    for (const std::string& secret : {to_base64(user_ + ":" + password_), password_})
        words = masked(std::move(words), secret);
    if (code != 0 && !std::ranges::contains(passing, code))
        throw Refusal(code, label_, excerpt(words.substr(0, words.find('\n'))));
    if (code == 0 && !reply.failure.empty()) throw Retryable("cannot reach {}: {}", label_, reply.failure);
    if (code == 0 && reply.status / 100 == 4 && reply.status != 408 && reply.status != 429)
        throw Error("{} does not answer as ClickHouse does: HTTP {}", label_, reply.status);
    throw Retryable("{}: HTTP {} {}", label_, reply.status, excerpt(words));
}

void Client::perform(HttpRequest request, const std::function<void(const Cells&)>& visit) {
    Transfer transfer(std::move(request));
    std::string unread;
    Cells cells;
    for (bool done = false; !done;) {
        Transfer::advance_all(retries_.stop());
        done = transfer.done();
        const std::string received = transfer.take_received();
        size_t searched = unread.size();
        check_held(unread.size() + received.size(), label_);
        // Growing step by step would hold a long row twice.
        if (unread.size() > most_held_bytes / 32) unread.reserve(most_held_bytes);
        unread += received;
        size_t start = 0;
        for (size_t end = 0; transfer.status() == 200 && (end = unread.find('\n', searched)) != std::string::npos;
             searched = start = end + 1) {
            // An error that comes after the status has gone out may cut into a row, which never has a bare CR.
            const std::string_view line = std::string_view(unread).substr(start, end - start);
            if (line.contains('\r') || line.starts_with("__exception__") || line.starts_with("Code: ")) break;
            split_line(std::span(unread).subspan(start, end - start), cells);
            visit(cells);
        }
        unread.erase(0, start);
        if (!done && received.empty()) Transfer::wait_for_any();
    }
    HttpReply reply = transfer.wait(retries_.stop());
    reply.body = std::move(unread);
    if (reply.status != 200 || !reply.failure.empty() || !reply.body.empty()) fail(reply);
    retries_.note_contact();
}

void Client::check_version() {
    for (const auto& row : run("SELECT version()")) {
        const std::string_view text = row.at(0);
        std::pair<int, int> version;
        const char* dot = std::from_chars(text.begin(), text.end(), version.first).ptr;
        if (dot != text.end()) std::from_chars(dot + 1, text.end(), version.second);
        if (version >= oldest_version) continue;
        throw Error("{} is ClickHouse {}, and chainkeep needs {}.{} or later", label_, excerpt(text),
                    oldest_version.first, oldest_version.second);
    }
}

std::vector<std::vector<std::string>> Client::run(const std::string& sql, const Settings& settings) {
    std::vector<std::vector<std::string>> rows;
    size_t held = 0;
    perform(statement(sql, settings), [&](const Cells& cells) {
        auto& row = rows.emplace_back();
        for (const auto& cell : cells) held += sizeof(std::string) + row.emplace_back(cell.value_or("")).size();
        check_held(held += sizeof(std::vector<std::string>), label_);
    });
    return rows;
}

void Client::select(const std::string& sql, const Table& table, const RowVisitor& visit) {
    TextRow row(table);
    perform(statement(sql), [&](const Cells& cells) {
        if (cells.size() != table.columns.size()) throw Retryable("{} sent a row that was cut short", label_);
        row.cells = cells;
        visit(row);
    });
}

void Client::stream(const std::string& sql, const std::function<void(std::string_view)>& feed) {
    Transfer transfer(statement(sql));
    while (!transfer.done()) {
        Transfer::advance_all(retries_.stop());
        const std::string received = transfer.status() == 200 ? transfer.take_received() : "";
        received.empty() && !transfer.done() ? Transfer::wait_for_any() : feed(received);
    }
    if (transfer.went_wrong()) fail(transfer.wait(retries_.stop()));
}

void Client::insert(const std::string& sql, Upload data, Settings settings) {
    // Without a token of its own, a replicated table would drop an insert that repeats earlier rows.
    settings.insert(
        {{"query", sql}, {"async_insert", "0"}, {"insert_deduplication_token", std::to_string(random_id())}});
    HttpRequest post = request(settings);
    post.upload = std::move(data);
    perform(std::move(post), [](const Cells& /*none*/) {});
}

void Client::insert(const std::string& sql, std::string_view data, Settings settings) {
    const auto read = [data](uint64_t offset, std::span<char> buffer) {
        return data.copy(buffer.data(), buffer.size(), offset);
    };
    insert(sql, Upload{data.size(), read}, std::move(settings));
}

}  // namespace chainkeep::clickhouse
