#include "net/url.hpp"

#include <algorithm>
#include <memory>

#include <arpa/inet.h>
#include <curl/curl.h>

#include "base/error.hpp"
#include "codec/text.hpp"

namespace chainkeep {
namespace {

/// Takes over a string that libcurl allocated.
std::string own(char* text) {
    const std::unique_ptr<char, decltype(&curl_free)> guard(text, curl_free);
    return text != nullptr ? text : "";
}

std::string part_of(CURLU* url, CURLUPart part) {
    char* text = nullptr;
    curl_url_get(url, part, &text, 0);
    return own(text);
}

}  // namespace

std::string url_encode(std::string_view text) {
    return own(curl_easy_escape(nullptr, std::string(text).c_str(), 0));
}

std::string url_decode(std::string_view text) {
    return own(curl_easy_unescape(nullptr, std::string(text).c_str(), 0, nullptr));
}

bool is_loopback(std::string_view host) {
    in_addr address{};
    if (inet_pton(AF_INET, std::string(host).c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == 127;
    return to_lower(host) == "localhost" || host == "::1" || host == "[::1]";
}

UrlParts parse_url(const std::string& text, std::string_view flag) {
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> owner(curl_url(), curl_url_cleanup);
    CURLU* url = owner.get();
    const CURLUcode code = curl_url_set(url, CURLUPART_URL, std::string(trim(text)).c_str(),
                                        CURLU_GUESS_SCHEME | CURLU_NON_SUPPORT_SCHEME);
    if (code != CURLUE_OK) throw UsageError("{} is not a URL: {}", flag, curl_url_strerror(code));
    return {part_of(url, CURLUPART_SCHEME), part_of(url, CURLUPART_USER), part_of(url, CURLUPART_PASSWORD),
            part_of(url, CURLUPART_HOST),   part_of(url, CURLUPART_PORT), part_of(url, CURLUPART_PATH),
            part_of(url, CURLUPART_QUERY)};
}

NodeUrl::NodeUrl(const std::string& text, std::string_view flag) {
    const UrlParts url = parse_url(text, flag);
    if (url.scheme != "http" && url.scheme != "https") throw UsageError("{} must start with http:// or https://", flag);
    const std::string server = url.port.empty() ? url.host : url.host + ":" + url.port;
    const bool has_login = !url.user.empty() || !url.password.empty();
    label_ = fmt::format("{}://{}", url.scheme, server);
    base_ = fmt::format("{}://{}{}{}", url.scheme, has_login ? fmt::format("{}:{}@", url.user, url.password) : "",
                        server, url.path);
    query_ = url.query;
    is_loopback_ = chainkeep::is_loopback(url.host);

    add_secrets(url.user, "");
    add_secrets(url.password, "");
    // That is how they are sent, in the Authorization header.
    if (has_login) add_secrets(to_base64(url_decode(url.user) + ":" + url_decode(url.password)), "=");
    add_secrets(url.path, "/");
    add_secrets(url.query, "&=");
}

void NodeUrl::add_secrets(std::string_view text, std::string_view separators) {
    while (!text.empty()) {
        const std::string_view part = text.substr(0, text.find_first_of(separators));
        text.remove_prefix(std::min(text.size(), part.size() + 1));
        secrets_.insert(secrets_.end(), {std::string(part), url_decode(part)});
    }
    // One secret may hold another.
    std::ranges::sort(secrets_, std::greater(), &std::string::size);
}

void NodeUrl::add_query(std::string_view name, std::string_view value) {
    query_ += fmt::format("{}{}={}", query_.empty() ? "" : "&", url_encode(name), url_encode(value));
    add_secrets(url_encode(value), "");
}

std::string NodeUrl::with_path(std::string_view path) const {
    std::string_view base = base_;
    if (!path.empty() && base.ends_with('/')) base.remove_suffix(1);
    const std::string_view separator = query_.empty() ? "" : path.contains('?') ? "&" : "?";
    return fmt::format("{}{}{}{}", base, path, separator, query_);
}

std::string NodeUrl::quote(std::string_view text) const {
    constexpr size_t far_past_an_excerpt = 1 << 16;
    std::string words(text.substr(0, far_past_an_excerpt));
    for (const std::string& secret : secrets_) words = masked(std::move(words), secret);
    return excerpt(words);
}

std::string without_url_secrets(std::string message) {
    constexpr std::string_view marker = "://";
    for (size_t at = message.find(marker); at != std::string::npos; at = message.find(marker, at)) {
        at += marker.size();
        const std::string url = message.substr(at, message.find_first_of(" '\"", at) - at);
        const std::string after_user = url.substr(url.rfind('@') + 1);
        message.replace(at, url.size(), after_user.substr(0, after_user.find_first_of("/?#")));
    }
    return message;
}

}  // namespace chainkeep
