#include "cli/dotenv.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/error.hpp"
#include "cli/text_file.hpp"
#include "codec/text.hpp"

namespace chainkeep::cli {
namespace {

class Parser {
  public:
    explicit Parser(std::string_view text) : text_(text), rest_(text) {}

    std::map<std::string, std::string> parse() {
        std::map<std::string, std::string> settings;
        for (skip(" \t\r\n"); !rest_.empty(); skip(" \t\r\n")) {
            if (!rest_.starts_with('#')) {
                const std::string name = read_name();
                settings[name] = read_value();
            }
            take_until("\r\n");
        }
        return settings;
    }

  private:
    [[noreturn]] void fail(std::string_view problem) const {
        const auto line = 1 + std::ranges::count(text_.substr(0, text_.size() - rest_.size()), '\n');
        throw UsageError("line {} of .env {}", line, problem);
    }

    std::string_view take(size_t size) {
        const std::string_view taken = rest_.substr(0, size);
        rest_.remove_prefix(taken.size());
        return taken;
    }
    std::string_view take_until(std::string_view stops) { return take(rest_.find_first_of(stops)); }
    void skip(std::string_view characters) { take(rest_.find_first_not_of(characters)); }

    std::string read_name() {
        std::string name = to_upper(trim(take_until("=\r\n")));
        if (name.starts_with("EXPORT ") || name.starts_with("EXPORT\t")) name = std::string(trim(name.substr(6)));
        const bool is_name =
            !name.empty() && name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-") == std::string::npos;
        if (!is_name || !rest_.starts_with('=')) fail("is not NAME=value");
        take(1);
        return name;
    }

    std::string read_value() {
        const size_t start = rest_.find_first_not_of(" \t");
        if (start != std::string_view::npos && (rest_[start] == '"' || rest_[start] == '\'')) {
            take(start);
            return read_quoted();
        }
        // A `#` starts a comment only after white space, so that a password may hold one.
        const std::string_view line = take_until("\r\n");
        return std::string(trim(line.substr(0, std::min(line.find(" #"), line.find("\t#")))));
    }

    std::string read_quoted() {
        const char quote = rest_.front();
        std::string value;
        size_t next = 1;
        for (; next < rest_.size() && rest_[next] != quote; ++next) {
            const std::string_view pair = rest_.substr(next, 2);
            if (quote == '"' && (pair == R"(\")" || pair == R"(\\)")) ++next;
            value += rest_[next];
        }
        if (next == rest_.size()) fail("opens a quote that never closes");
        take(next + 1);
        skip(" \t");
        if (!rest_.empty() && !std::string_view("#\r\n").contains(rest_.front()))
            fail("has text after its closing quote");
        return value;
    }

    std::string_view text_;
    std::string_view rest_;
};

}  // namespace

std::map<std::string, std::string> parse_dotenv(std::string_view text) {
    return Parser(text).parse();
}

void load_dotenv() {
    // A Python virtual environment is often a folder of this name.
    if (std::error_code ignored; !std::filesystem::is_regular_file(".env", ignored)) return;
    // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread so far
    for (const auto& [name, value] : parse_dotenv(read_text_file(".env"))) {
        const char* present = std::getenv(name.c_str());
        if (present == nullptr || *present == '\0') setenv(name.c_str(), value.c_str(), 1);
    }
    // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace chainkeep::cli
