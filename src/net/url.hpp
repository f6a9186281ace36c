#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace chainkeep {

/// Each as it was written, escapes and all.
struct UrlParts {
    std::string scheme;
    std::string user;
    std::string password;
    std::string host;
    std::string port;
    std::string path;
    std::string query;
};

/// Without a scheme it is http. Throws UsageError, naming `flag`.
UrlParts parse_url(const std::string& text, std::string_view flag);

std::string url_encode(std::string_view text);
std::string url_decode(std::string_view text);

/// Whether a name or address, as written, can only be this machine.
bool is_loopback(std::string_view host);

/// A node's address. Its user, path and query may each hold a key, so only `label()` is for showing.
class NodeUrl {
  public:
    /// Throws UsageError, naming `flag`.
    NodeUrl(const std::string& text, std::string_view flag);

    void add_query(std::string_view name, std::string_view value);

    /// The address with `path`, which may have a query of its own, after its own path.
    std::string with_path(std::string_view path) const;
    /// Scheme, host and port.
    const std::string& label() const { return label_; }
    bool is_loopback() const { return is_loopback_; }

    /// A node's own words, fit for a message. They may echo the request, so every part that could be a key is masked.
    std::string quote(std::string_view text) const;

  private:
    void add_secrets(std::string_view text, std::string_view separators);

    std::string base_;
    std::string query_;
    std::string label_;
    bool is_loopback_ = false;
    std::vector<std::string> secrets_;
};

/// `message` with each URL in it cut down to scheme, host and port: a usage error may quote a misplaced argument.
std::string without_url_secrets(std::string message);

}  // namespace chainkeep
