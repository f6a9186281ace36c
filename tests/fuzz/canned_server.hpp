#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <thread>

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.hpp"

namespace chainkeep::fuzz {

/// Gives one body to every POST of JSON, on loopback, to one client at a time.
class CannedServer {
  public:
    CannedServer() {
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        auto* any = reinterpret_cast<sockaddr*>(&address);
        if (bind(listener_, any, size) != 0 || listen(listener_, 1) != 0 || getsockname(listener_, any, &size) != 0)
            throw Error("cannot listen on loopback");
        url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
        thread_ = std::thread(&CannedServer::serve, this);
    }

    ~CannedServer() {
        shutdown(listener_, SHUT_RDWR);
        shutdown(client_, SHUT_RDWR);
        thread_.join();
        close(listener_);
    }

    const std::string& url() const { return url_; }

    void answer_with(std::string_view body) {
        const std::scoped_lock lock(mutex_);
        reply_ = fmt::format("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{}", body.size(), body);
    }

  private:
    void serve() {
        for (;;) {
            client_ = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
            if (client_ < 0) return;
            serve_client();
        }
    }

    void serve_client() {
        std::array<char, 1 << 16> buffer{};
        for (ssize_t size = 0; (size = recv(client_, buffer.data(), buffer.size(), 0)) > 0;) {
            if (buffer[size - 1] != '}' && buffer[size - 1] != ']') continue;
            const std::scoped_lock lock(mutex_);
            send(client_, reply_.data(), reply_.size(), MSG_NOSIGNAL);
        }
        close(client_.exchange(-1));
    }

    int listener_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    std::atomic<int> client_ = -1;
    std::string url_;
    std::mutex mutex_;
    std::string reply_;
    std::thread thread_;
};

}  // namespace chainkeep::fuzz
