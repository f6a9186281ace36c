#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

namespace chainkeep {

/// A body that is read as it is sent. Unlike a plain one, libcurl cannot send it a second time by itself when a kept
/// connection dies, so a write is never repeated behind our back.
struct Upload {
    uint64_t size = 0;
    /// Fills the buffer from an offset, and gives the count.
    std::function<size_t(uint64_t, std::span<char>)> read;
};

struct HttpRequest {
    std::string url;
    std::vector<std::string> headers;
    /// With a body it is a POST.
    std::string body;
    /// How long the server may stay silent.
    uint32_t timeout_seconds = 0;
    /// A reply that comes more slowly than this counts as silence.
    long least_bytes_a_second = 1;
    bool accept_compression = false;
    std::optional<Upload> upload;
    /// Its reply is taken as it comes, so it may be of any size.
    bool is_stream = false;
    /// Is told how it ended, as the status, `timeout` or `error`, and how long it took.
    std::function<void(std::string_view, double)> on_end;
    /// Is told the size of each part of the reply.
    void (*on_bytes)(uint64_t) = nullptr;
    /// Are dropped when it ends.
    std::vector<std::shared_ptr<void>> held;
};

struct HttpReply {
    /// Why no whole reply came. It holds no part of the URL.
    std::string failure;
    long status = 0;
    std::string content_type;
    int64_t retry_after_seconds = 0;
    /// From sending the request to the first byte of the reply.
    double wait_seconds = 0;
    /// How long it was waited for, if it timed out.
    double lost_seconds = 0;
    std::string body;
};

/// A request under way; destroying it cancels it. It belongs to the thread that made it: each thread keeps its own
/// connections alive, and moves all its transfers along whenever it waits for one.
class Transfer {
  public:
    explicit Transfer(HttpRequest request);
    Transfer(Transfer&&) noexcept;
    ~Transfer();

    /// Moves this thread's transfers along, without waiting.
    static void advance_all(const std::stop_token& stop);
    /// Waits until one of them can be moved, or for a moment.
    static void wait_for_any(double at_most_seconds = 0.1);
    /// Gives what any thread can call to cut this thread's wait short.
    static std::function<void()> waker();

    bool done() const;
    /// 0 until the headers have come.
    long status() const;
    /// For a stream: what has come since the last call.
    std::string take_received();
    /// Whether it has ended with anything but a whole 200.
    bool went_wrong() const;
    HttpReply wait(const std::stop_token& stop);

    struct State;

  private:
    std::unique_ptr<State> state_;
};

}  // namespace chainkeep
