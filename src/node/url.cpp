#include "node/url.hpp"

#include <algorithm>
#include <memory>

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

std::string escaped(std::string_view text) {
    return own(curl_easy_escape(nullptr, std::string(text).c_str(), 0));
}

std::string unescaped(std::string_view text) {
    return own(curl_easy_unescape(nullptr, std::string(text).c_str(), 0, nullptr));
}

}  // namespace

NodeUrl::NodeUrl(const std::string& text, std::string_view flag) {
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> owner(curl_url(), curl_url_cleanup);
    CURLU* url = owner.get();
    const CURLUcode code = curl_url_set(url, CURLUPART_URL, std::string(trim(text)).c_str(),
                                        CURLU_GUESS_SCHEME | CURLU_NON_SUPPORT_SCHEME);
    if (code != CURLUE_OK) throw UsageError("{} is not a URL: {}", flag, curl_url_strerror(code));
    const std::string scheme = part_of(url, CURLUPART_SCHEME);
    if (scheme != "http" && scheme != "https") throw UsageError("{} must start with http:// or https://", flag);

    const std::string host = part_of(url, CURLUPART_HOST);
    const std::string port = part_of(url, CURLUPART_PORT);
    label_ = fmt::format("{}://{}{}{}", scheme, host, port.empty() ? "" : ":", port);
    is_loopback_ = host == "localhost" || host == "[::1]" || host.starts_with("127.");
    query_ = part_of(url, CURLUPART_QUERY);
    const std::string user = part_of(url, CURLUPART_USER);
    const std::string password = part_of(url, CURLUPART_PASSWORD);
    add_secrets(user, "");
    add_secrets(password, "");
    // That is how they are sent, in the Authorization header.
    if (!user.empty() || !password.empty()) add_secrets(to_base64(unescaped(user) + ":" + unescaped(password)), "=");
    add_secrets(part_of(url, CURLUPART_PATH), "/");
    add_secrets(query_, "&=");

    curl_url_set(url, CURLUPART_QUERY, nullptr, 0);
    curl_url_set(url, CURLUPART_FRAGMENT, nullptr, 0);
    base_ = part_of(url, CURLUPART_URL);
}

void NodeUrl::add_secrets(std::string_view text, std::string_view separators) {
    // Masking a part such as `v1` would garble the message and hide nothing.
    constexpr size_t shortest_secret = 4;
    while (!text.empty()) {
        const std::string_view part = text.substr(0, text.find_first_of(separators));
        text.remove_prefix(std::min(text.size(), part.size() + 1));
        for (const std::string& spelling : {std::string(part), unescaped(part)}) {
            if (spelling.size() >= shortest_secret) secrets_.push_back(spelling);
        }
    }
    // One secret may hold another.
    std::ranges::sort(secrets_, std::greater(), &std::string::size);
}

void NodeUrl::add_query(std::string_view name, std::string_view value) {
    query_ += fmt::format("{}{}={}", query_.empty() ? "" : "&", escaped(name), escaped(value));
    add_secrets(escaped(value), "");
}

std::string NodeUrl::with_path(std::string_view path) const {
    std::string_view base = base_;
    if (!path.empty() && base.ends_with('/')) base.remove_suffix(1);
    const std::string_view separator = query_.empty() ? "" : path.contains('?') ? "&" : "?";
    return fmt::format("{}{}{}{}", base, path, separator, query_);
}

std::string NodeUrl::quote(std::string_view text) const {
    constexpr size_t far_past_an_excerpt = 1 << 16;
    constexpr std::string_view mask = "***";
    std::string masked(text.substr(0, far_past_an_excerpt));
    for (const std::string& secret : secrets_) {
        for (size_t at = masked.find(secret); at != std::string::npos; at = masked.find(secret, at + mask.size())) {
            masked.replace(at, secret.size(), mask);
        }
    }
    return excerpt(masked);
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
