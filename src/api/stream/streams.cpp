#include "api/stream/streams.hpp"

#include <thread>

#include "api/stream/events.hpp"
#include "base/log.hpp"

namespace chainkeep::api {
namespace {

/// No call waits for long, as the server notices only between calls that it or the client has gone.
constexpr std::chrono::milliseconds idle_pause(50);
constexpr double turn_patience_seconds = 1;
constexpr double retry_seconds = 1;

}  // namespace

/// Between two events it holds only a cursor, so a slow client keeps nothing open in the store.
class Streams::Stream {
  public:
    Stream(Streams& all, LayerReader& reader, Arguments arguments)
        : all_(all), reader_(reader), arguments_(std::move(arguments)), is_one_too_many_(++all.open_ > most_streams) {}
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream() { --all_.open_; }

    bool is_one_too_many() const { return is_one_too_many_; }

    /// The reply's body is the next event, if any. The stream moves past it only if the read has counted.
    Response read(Event (*event_in)(const Reading&, const Arguments&)) {
        Event event;
        Response response = reader_.read([&](const Reading& reading) {
            event = event_in(reading, arguments_);
            return Response{.content_type = "text/event-stream", .body = std::move(event.text)};
        });
        if (response.status != 200) return response;
        arguments_.values["cursor"] = event.id;
        has_more_ = event.has_more;
        return response;
    }

    std::optional<std::string> more() {
        if (has_ended_) return std::nullopt;
        std::string text;
        // It is taken before the read, so that a commit during the read leads to another.
        const uint64_t version = all_.watches_.at(std::to_underlying(reader_.store().layer())).version();
        if ((has_more_ || version != version_) && steady_seconds() >= retry_at_) {
            if (all_.turns_.run(turn_patience_seconds, [&] { text = event_or_failure(); })) version_ = version;
        } else {
            std::this_thread::sleep_for(idle_pause);
        }
        if (text.empty() && steady_seconds() >= last_sent_ + keep_alive_seconds) text = ": keep-alive\n\n";
        if (!text.empty()) last_sent_ = steady_seconds();
        return text;
    }

  private:
    Response try_read() {
        try {
            return read(next_event);
        } catch (const Refusal& refusal) {
            return refusal.response();
        } catch (const std::exception& error) {
            if (!is_failing_) log::warning("cannot read for a stream: {}", error.what());
            return store_unavailable().response();
        }
    }

    /// An EventSource gives up for good if it is refused, so the stream stays open while the store is down.
    std::string event_or_failure() {
        Response response = try_read();
        const bool was_failing = std::exchange(is_failing_, response.status != 200);
        if (!is_failing_) return std::move(response.body);
        if (response.status == 504) ++arguments_.timeouts;
        has_more_ = true;
        has_ended_ = response.status < 500;
        retry_at_ = steady_seconds() + retry_seconds;
        return was_failing && !has_ended_ ? "" : failure_event(response.body);
    }

    Streams& all_;
    LayerReader& reader_;
    Arguments arguments_;
    bool is_one_too_many_;
    uint64_t version_ = 0;
    bool has_more_ = true;
    bool is_failing_ = false;
    bool has_ended_ = false;
    double retry_at_ = 0;
    double last_sent_ = steady_seconds();
};

Response Streams::open(LayerReader& reader, Arguments arguments) {
    // A browser reconnects to the URL that it began with, whose cursor is older.
    if (!arguments.last_event_id.empty()) arguments.values["cursor"] = arguments.last_event_id;
    arguments.values.try_emplace("limit", std::to_string(default_event_rows));
    const auto stream = std::make_shared<Stream>(*this, reader, std::move(arguments));
    if (stream->is_one_too_many()) {
        Response refused = Refusal(503, "too_many_streams", "{} streams are open already", most_streams).response();
        refused.headers["Retry-After"] = "5";
        return refused;
    }
    Response response = stream->read(first_event);
    if (response.status != 200) return response;
    // Else nginx holds events back until its buffer is full.
    response.headers["X-Accel-Buffering"] = "no";
    response.more = [stream] { return stream->more(); };
    return response;
}

}  // namespace chainkeep::api
