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

void send(Response response, httplib::Response& out) {
    out.status = response.status;
    for (const auto& [name, value] : response.headers) out.set_header(name, value);
    out.set_header("Date", fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(std::time(nullptr))));
    out.set_header("X-Content-Type-Options", "nosniff");
    out.set_header("Accept-Ranges", "none");
    out.set_header("Cache-Control", "no-store");
    out.set_content(std::move(response.body), response.content_type);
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
                        to_lower(fmt::to_string(fmt::join(request.accept_content_types, ",")))});
    } catch (const Refusal& refusal) {
        return refusal.response();
    } catch (const std::exception& error) {
        // The cause may name the store's host or folder, which is for its operator alone.
        log::warning("cannot answer {}: {}", excerpt(request.path), error.what());
        return Refusal(503, "store_unavailable", "the store cannot be read; the server's log says why").response();
    }
}

}  // namespace

Response Refusal::response() const {
    const JsonObject error = JsonObject(details).add("code", code).add("message", what());
    Response made{.status = status, .body = JsonObject().add("error", error).text()};
    if (status == 401) made.headers["WWW-Authenticate"] = "Bearer";
    if (status == 405) made.headers["Allow"] = "GET, HEAD";
    // Its body is left unread.
    if (status == 405 || status == 413) made.headers["Connection"] = "close";
    return made;
}

struct HttpServer::State {
    httplib::Server server;
    std::jthread thread;
};

HttpServer::HttpServer(const ListenAddress& address, Handler handler) : state_(std::make_unique<State>()) {
    httplib::Server& server = state_->server;
    server.new_task_queue = [] { return new ThreadEach(); };
    server.set_tcp_nodelay(true);
    // Its default is SO_REUSEPORT, with which two processes would share a port unawares.
    server.set_socket_options([](socket_t socket) {
        const int yes = 1;
        setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    server.set_pre_routing_handler([handler](const httplib::Request& request, httplib::Response& out) {
        send(answer(handler, request), out);
        return httplib::Server::HandlerResponse::Handled;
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
