#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "api/http/cors.hpp"
#include "base/error.hpp"
#include "codec/json_writer.hpp"

namespace chainkeep::api {

struct Request {
    std::string path;
    std::multimap<std::string, std::string> query;
    std::string host;
    std::string authorization;
    std::string accept;
    std::string last_event_id;
};

struct Response {
    int status = 200;
    std::string content_type = "application/json";
    std::string body;
    std::map<std::string, std::string> headers;
    /// Of a stream: what follows `body`, which may be empty for now, or nothing at its end. It must return soon.
    std::function<std::optional<std::string>()> more;
};

/// Ends a request with an error of its own.
struct Refusal : Error {
    template <class... Args>
    Refusal(int http_status, std::string_view error_code, fmt::format_string<Args...> format, Args&&... args)
        : Error(format, std::forward<Args>(args)...), status(http_status), code(error_code) {}

    Response response() const;

    int status;
    std::string_view code;
    /// More members of the error.
    JsonObject details;
};

/// It does not tell the cause, which may name the store's host or folder.
Refusal store_unavailable();

struct ListenAddress {
    std::string host = "127.0.0.1";
    /// 0 is any that is free.
    uint16_t port = 0;
};

inline constexpr size_t longest_url = 8192;

/// Answers GET and HEAD on threads of its own, for as long as it lives.
class HttpServer {
  public:
    /// It may throw a Refusal.
    using Handler = std::function<Response(const Request&)>;

    /// Throws if the address cannot be had.
    HttpServer(const ListenAddress& address, Handler handler, const Cors& cors = {});
    ~HttpServer();

    const std::string& url() const { return url_; }

  private:
    struct State;
    std::unique_ptr<State> state_;
    std::string url_;
};

}  // namespace chainkeep::api
