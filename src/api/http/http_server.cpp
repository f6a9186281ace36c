#include "api/http/http_server.hpp"

#include <future>
#include <thread>

#include <fmt/chrono.h>
#include <fmt/ranges.h>

// Its default of 5 would make the kernel drop clients that connect at once.
#define CPPHTTPLIB_LISTEN_BACKLOG 512
#include <httplib.h>

#include "base/log.hpp"
#include "codec/text.hpp"

namespace chainkeep::api {
namespace {

constexpr size_t most_connections = 256;
constexpr time_t most_ms_for_a_head = 5000;

/// A connection holds its thread for as long as it is kept alive, and in httplib's pool others can queue behind it.
class ThreadEach : public httplib::TaskQueue {
  public:
    bool enqueue(std::function<void()> serve) override {
        std::erase_if(running_, [](const auto& one) {
            return one.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
        });
        if (running_.size() == most_connections) return false;
        running_.push_back(std::async(std::launch::async, std::move(serve)));
        return true;
    }
    void shutdown() override { running_.clear(); }

  private:
    std::vector<std::future<void>> running_;
};

static_assert(longest_url == CPPHTTPLIB_REQUEST_URI_MAX_LENGTH);

/// Writes a slice at a time, as httplib checks only between calls whether the server is stopping.
httplib::ContentProviderWithoutLength provider_of(Response response) {
    return [response = std::move(response), sent = size_t{0}](size_t /*offset*/, httplib::DataSink& sink) mutable {
        if (sent == response.body.size()) {
            auto more = response.more();
            if (!more) sink.done();
            response.body = std::move(more).value_or("");
            sent = 0;
        }
        const std::string_view slice = std::string_view(response.body).substr(sent, 16 << 10);
        sent += slice.size();
        return slice.empty() || sink.write(slice.data(), slice.size());
    };
}

void send(Response response, httplib::Response& out) {
    out.status = response.status;
    for (const auto& [name, value] : response.headers) out.set_header(name, value);
    out.set_header("Date", fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(std::time(nullptr))));
    out.set_header("X-Content-Type-Options", "nosniff");
    out.set_header("Accept-Ranges", "none");
    out.set_header("Cache-Control", "no-store");
    const std::string type = response.content_type;
    if (response.more)
        out.set_chunked_content_provider(type, provider_of(std::move(response)));
    else if (response.status != 204)
        out.set_content(std::move(response.body), type);
}

Response answer(const HttpServer::Handler& handler, const httplib::Request& request) {
    try {
        if (request.method != "GET" && request.method != "HEAD")
            throw Refusal(405, "method_not_allowed", "only GET is served");
        if (request.get_header_value_u64("Content-Length") > 0 || request.has_header("Transfer-Encoding"))
            throw Refusal(413, "too_large", "a request may have no body");
        if (request.version == "HTTP/1.1" && request.get_header_value_count("Host") != 1)
            throw Refusal(400, "bad_request", "a request must have one Host header");
        return handler({request.path,
                        {request.params.begin(), request.params.end()},
                        request.get_header_value("Host"),
                        request.get_header_value("Authorization"),
                        to_lower(fmt::to_string(fmt::join(request.accept_content_types, ","))),
                        request.get_header_value("Last-Event-ID")});
    } catch (const Refusal& refusal) {
        return refusal.response();
    } catch (const std::exception& error) {
        log::warning("cannot answer {}: {}", excerpt(request.path), error.what());
        return store_unavailable().response();
    }
}

/// A browser sends no token with it.
bool is_allowed_preflight(const httplib::Request& request, const Cors& cors) {
    return request.method == "OPTIONS" && request.has_header("Access-Control-Request-Method") &&
           cors.allows(request.get_header_value("Origin"));
}

}  // namespace

Refusal store_unavailable() {
    return {503, "store_unavailable", "the store cannot be read; the server's log says why"};
}

Response Refusal::response() const {
    const JsonObject error = JsonObject(details).add("code", code).add("message", what());
    Response made{.status = status, .body = JsonObject().add("error", error).text()};
    if (status == 401) made.headers["WWW-Authenticate"] = "Bearer";
    if (status == 405) made.headers["Allow"] = "GET, HEAD";
    // Its body is left unread.
    if (status == 405 || status == 413) made.headers["Connection"] = "close";
    return made;
}

/// httplib limits only the wait for each byte, so a client that sends one now and then would keep its thread for ever.
// NOLINTNEXTLINE(misc-use-internal-linkage): in a unity build GCC wants a member's type as visible as its class
class ServerWithDeadline : public httplib::Server {
    bool process_and_close_socket(socket_t socket) override {
        namespace detail = httplib::detail;
        const auto serve = [&](httplib::Stream& /*untimed*/, bool is_last, bool& is_closed) {
            detail::SocketStream stream(socket, read_timeout_sec_, 0, write_timeout_sec_, 0, most_ms_for_a_head,
                                        std::chrono::steady_clock::now());
            // After a head that was cut off, its further bytes must not count as the next request.
            bool has_head = false;
            return process_request(stream, "", 0, "", 0, is_last, is_closed,
                                   [&](httplib::Request& /*whole*/) { has_head = true; }) &&
                   has_head;
        };
        const bool result =
            detail::process_server_socket(svr_sock_, socket, keep_alive_max_count_, keep_alive_timeout_sec_,
                                          read_timeout_sec_, 0, write_timeout_sec_, 0, serve);
        detail::shutdown_socket(socket);
        detail::close_socket(socket);
        return result;
    }
};

struct HttpServer::State {
    ServerWithDeadline server;
    std::jthread thread;
};

HttpServer::HttpServer(const ListenAddress& address, Handler handler, const Cors& cors)
    : state_(std::make_unique<State>()) {
    httplib::Server& server = state_->server;
    server.new_task_queue = [] { return new ThreadEach(); };
    server.set_tcp_nodelay(true);
    // Its default is SO_REUSEPORT, with which two processes would share a port unawares.
    server.set_socket_options([](socket_t socket) {
        const int yes = 1;
        setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    server.set_pre_routing_handler([handler, cors](const httplib::Request& request, httplib::Response& out) {
        send(is_allowed_preflight(request, cors) ? Response{.status = 204, .headers = Cors::preflight_headers()}
                                                 : answer(handler, request),
             out);
        return httplib::Server::HandlerResponse::Handled;
    });
    // Errors get these too, or a page could not read a 409.
    server.set_post_routing_handler([cors](const httplib::Request& request, httplib::Response& out) {
        for (const auto& [name, value] : cors.headers_for(request.get_header_value("Origin")))
            out.set_header(name, value);
    });
    server.set_error_handler([handler = std::move(handler)](const httplib::Request& request, httplib::Response& out) {
        if (!out.body.empty()) return;
        out.headers.clear();
        // We ignore a Range, but httplib refuses one that it cannot read or that lies past the end.
        if (out.status == 416) return send(answer(handler, request), out);
        send(out.status == 414
                 ? Refusal(414, "too_large", "a URL may have at most {} bytes", longest_url).response()
                 : Refusal(out.status, "bad_request",
                           "this is no request of HTTP/1.1, or it has over {} headers or one over {} bytes",
                           CPPHTTPLIB_HEADER_MAX_COUNT, CPPHTTPLIB_HEADER_MAX_LENGTH)
                       .response(),
             out);
    });
    const int port = address.port == 0                                 ? server.bind_to_any_port(address.host)
                     : server.bind_to_port(address.host, address.port) ? address.port
                                                                       : -1;
    const std::string host = address.host.contains(':') ? "[" + address.host + "]" : address.host;
    if (port < 0)
        throw Error("cannot listen on {}:{}; is the port taken, or the address not this machine's?", excerpt(host),
                    address.port);
    url_ = fmt::format("http://{}:{}", host, port);
    state_->thread = std::jthread([&server] { server.listen_after_bind(); });
    server.wait_until_ready();
}

HttpServer::~HttpServer() {
    state_->server.stop();
}

}  // namespace chainkeep::api
