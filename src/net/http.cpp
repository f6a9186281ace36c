#include "net/http.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include <curl/curl.h>

#include "base/stop.hpp"
#include "codec/json.hpp"
#include "net/url.hpp"

namespace chainkeep {
namespace {

/// Far above the largest block that any chain's gas limit allows. It bounds one reply, once decompressed, and also all
/// that a thread has received and not yet taken, since it keeps many requests under way.
constexpr curl_off_t max_reply_bytes = 512 << 20;
constexpr long max_idle_connections = 256;
constexpr long longest_connect_seconds = 15;

thread_local size_t this_threads_held_bytes = 0;

CURLM* this_threads_multi() {
    thread_local const auto multi = [] {
        std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> made(curl_multi_init(), curl_multi_cleanup);
        curl_multi_setopt(made.get(), CURLMOPT_MAXCONNECTS, max_idle_connections);
        return made;
    }();
    return multi.get();
}

/// Null for none, which also clears libcurl's own default: a file of the toolchain.
const char* path_from(const char* variable) {
    const char* path = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): it is set before threads start
    return path != nullptr && *path != '\0' ? path : nullptr;
}

/// libcurl's details may quote the URL, but those of a certificate name no more than the host.
std::string failure_of(CURLcode result, const char* details) {
    if (result == CURLE_PEER_FAILED_VERIFICATION) return fmt::format("its certificate is refused: {}", details);
    if (result == CURLE_SSL_CACERT_BADFILE)
        return fmt::format("SSL_CERT_FILE or SSL_CERT_DIR is unusable: {}", details);
    if (result == CURLE_WRITE_ERROR || result == CURLE_FILESIZE_EXCEEDED)
        return fmt::format("the reply, with others under way, is over {} MB", max_reply_bytes >> 20);
    if (result == CURLE_TOO_LARGE || std::string_view(details).starts_with("Too large response headers"))
        return "the reply's headers are too large";
    return curl_easy_strerror(result);
}

}  // namespace

struct Transfer::State {
    explicit State(HttpRequest to_send) : request(std::move(to_send)) {}
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() {
        release();
        curl_multi_remove_handle(this_threads_multi(), easy);
        curl_easy_cleanup(easy);
        curl_slist_free_all(headers);
    }

    static size_t receive(const char* data, size_t /*one*/, size_t size, State* state) noexcept {
        if (this_threads_held_bytes + size > max_reply_bytes) return CURL_WRITEFUNC_ERROR;
        this_threads_held_bytes += size;
        state->held_bytes += size;
        if (state->request.on_bytes != nullptr) state->request.on_bytes(size);
        std::string& body = state->reply.body;
        if (body.empty() && !state->request.is_stream) {
            const auto announced = state->info<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
            body.reserve(std::clamp<curl_off_t>(announced, 0, max_reply_bytes) + json_padding);
        }
        // Growing step by step would hold a long reply twice. What is only reserved takes no memory.
        if (body.size() + size > std::max<size_t>(body.capacity(), max_reply_bytes / 32))
            body.reserve(max_reply_bytes + json_padding);
        body.append(data, size);
        return size;
    }

    static size_t send(char* buffer, size_t /*one*/, size_t size, State* state) noexcept {
        try {
            const size_t count = state->request.upload->read(state->uploaded, {buffer, size});
            state->uploaded += count;
            return count;
        } catch (const std::exception&) {
            return CURL_READFUNC_ABORT;
        }
    }

    std::string release() {
        this_threads_held_bytes -= std::exchange(held_bytes, 0);
        return std::exchange(reply.body, {});
    }

    template <class Value>
    Value info(CURLINFO key) const {
        Value value{};
        curl_easy_getinfo(easy, key, &value);
        return value;
    }

    void finish(CURLcode result) {
        done = true;
        if (result != CURLE_OK) reply.failure = failure_of(result, details.data());
        if (result != CURLE_OK && info<long>(CURLINFO_USED_PROXY) != 0)
            reply.failure += " (through the proxy that the environment names)";
        if (result == CURLE_OPERATION_TIMEDOUT) reply.lost_seconds = info<double>(CURLINFO_TOTAL_TIME);
        request.held.clear();
        if (result == CURLE_WRITE_ERROR || result == CURLE_FILESIZE_EXCEEDED) release();
        reply.status = info<long>(CURLINFO_RESPONSE_CODE);
        reply.retry_after_seconds = info<curl_off_t>(CURLINFO_RETRY_AFTER);
        reply.wait_seconds = info<double>(CURLINFO_STARTTRANSFER_TIME) - info<double>(CURLINFO_PRETRANSFER_TIME);
        if (const char* type = info<const char*>(CURLINFO_CONTENT_TYPE)) reply.content_type = type;
        if (!request.on_end) return;
        const std::string outcome = result == CURLE_OK                   ? std::to_string(reply.status)
                                    : result == CURLE_OPERATION_TIMEDOUT ? "timeout"
                                                                         : "error";
        request.on_end(outcome, info<double>(CURLINFO_TOTAL_TIME));
    }

    HttpRequest request;
    HttpReply reply;
    bool done = false;
    uint64_t uploaded = 0;
    std::array<char, CURL_ERROR_SIZE> details{};
    size_t held_bytes = 0;
    CURL* easy = curl_easy_init();
    curl_slist* headers = nullptr;
};

void Transfer::advance_all(const std::stop_token& stop) {
    throw_if_stopped(stop);
    int count = 0;
    const CURLMcode code = curl_multi_perform(this_threads_multi(), &count);
    if (code != CURLM_OK) throw Error("libcurl failed: {}", curl_multi_strerror(code));
    while (const CURLMsg* ended = curl_multi_info_read(this_threads_multi(), &count)) {
        Transfer::State* state = nullptr;
        curl_easy_getinfo(ended->easy_handle, CURLINFO_PRIVATE, &state);
        state->finish(ended->data.result);
    }
}

void Transfer::wait_for_any(double at_most_seconds) {
    const auto milliseconds = static_cast<int>(std::ceil(std::clamp(at_most_seconds, 0.0, 0.1) * 1000));
    curl_multi_poll(this_threads_multi(), nullptr, 0, milliseconds, nullptr);
}

std::function<void()> Transfer::waker() {
    return [multi = this_threads_multi()] { curl_multi_wakeup(multi); };
}

Transfer::Transfer(HttpRequest request) : state_(std::make_unique<State>(std::move(request))) {
    const HttpRequest& sent = state_->request;
    for (const std::string& header : sent.headers) state_->headers = curl_slist_append(state_->headers, header.c_str());
    CURL* easy = state_->easy;
    curl_easy_setopt(easy, CURLOPT_URL, sent.url.c_str());
    // To a proxy, loopback is another machine.
    if (is_loopback(parse_url(sent.url, "an address").host)) curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, state_->headers);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "chainkeep");
    if (!sent.body.empty()) curl_easy_setopt(easy, CURLOPT_POSTFIELDS, sent.body.c_str());
    if (sent.upload) {
        curl_easy_setopt(easy, CURLOPT_POST, 1L);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(sent.upload->size));
        curl_easy_setopt(easy, CURLOPT_READFUNCTION, &State::send);
        curl_easy_setopt(easy, CURLOPT_READDATA, state_.get());
    }
    // Without the header, a server may choose any encoding.
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, sent.accept_compression ? "" : "identity");
    for (const CURLoption option : {CURLOPT_CAINFO, CURLOPT_PROXY_CAINFO})
        curl_easy_setopt(easy, option, path_from("SSL_CERT_FILE"));
    for (const CURLoption option : {CURLOPT_CAPATH, CURLOPT_PROXY_CAPATH})
        curl_easy_setopt(easy, option, path_from("SSL_CERT_DIR"));
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, state_->details.data());
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, std::min(long{sent.timeout_seconds}, longest_connect_seconds));
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, long{sent.timeout_seconds});
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, sent.least_bytes_a_second);
    if (!sent.is_stream) curl_easy_setopt(easy, CURLOPT_MAXFILESIZE_LARGE, max_reply_bytes);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, 256L << 10);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, &State::receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, state_.get());
    curl_easy_setopt(easy, CURLOPT_PRIVATE, state_.get());
    const CURLMcode code = curl_multi_add_handle(this_threads_multi(), easy);
    if (code != CURLM_OK) throw Error("libcurl failed: {}", curl_multi_strerror(code));
}

Transfer::Transfer(Transfer&&) noexcept = default;
Transfer::~Transfer() = default;

bool Transfer::done() const {
    return state_->done;
}

long Transfer::status() const {
    return state_->info<long>(CURLINFO_RESPONSE_CODE);
}

std::string Transfer::take_received() {
    return state_->release();
}

bool Transfer::went_wrong() const {
    return state_->done && (!state_->reply.failure.empty() || state_->reply.status != 200);
}

HttpReply Transfer::wait(const std::stop_token& stop) {
    for (advance_all(stop); !done(); advance_all(stop)) wait_for_any();
    return std::move(state_->reply);
}

}  // namespace chainkeep
