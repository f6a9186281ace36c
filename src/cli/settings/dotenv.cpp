#include "cli/settings/dotenv.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/error.hpp"
#include "base/log.hpp"
#include "cli/settings/text_file.hpp"
#include "codec/text.hpp"

namespace chainkeep::cli {
namespace {

constexpr size_t most_value_bytes = 1 << 20;
constexpr size_t deepest_default = 8;

bool is_name(std::string_view name) {
    return !name.empty() && name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-") == std::string::npos;
}

std::string from_environment(const std::string& name) {
    const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): there is one thread so far
    return value != nullptr ? value : "";
}

class Parser {
  public:
    Parser(std::string_view text, Environment environment) : text_(text), rest_(text), environment_(environment) {}

    std::map<std::string, std::string> parse() {
        for (skip(" \t\r\n"); !rest_.empty(); skip(" \t\r\n")) {
            if (!rest_.starts_with('#')) {
                const std::string name = read_name();
                settings_.insert_or_assign(name, read_value());
            }
            take_until("\r\n");
        }
        return settings_;
    }

  private:
    ptrdiff_t line_number() const { return 1 + std::ranges::count(text_.substr(0, text_.size() - rest_.size()), '\n'); }
    [[noreturn]] void fail(std::string_view problem) const {
        throw UsageError("line {} of .env {}", line_number(), problem);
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
        if (!is_name(name) || !rest_.starts_with('=')) fail("is not NAME=value");
        take(1);
        return name;
    }

    std::string read_value() {
        const size_t start = rest_.find_first_not_of(" \t");
        if (start != std::string_view::npos && (rest_[start] == '"' || rest_[start] == '\'')) {
            take(start);
            return rest_.front() == '"' ? expand(read_quoted()) : read_quoted();
        }
        // A `#` starts a comment only after white space, so that a password may hold one.
        const std::string_view line = take_until("\r\n");
        return expand(trim(line.substr(0, std::min(line.find(" #"), line.find("\t#")))));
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

    /// Only `${` is special, so that a password may hold a `$`.
    std::string expand(std::string_view text, size_t depth = 0) {
        std::string expanded;
        for (size_t start = 0; (start = text.find("${")) != std::string_view::npos;) {
            expanded += text.substr(0, start);
            if (start > 0 && text[start - 1] == '$') {
                text.remove_prefix(start + 1);
                continue;
            }
            const size_t end = closing_brace(text, start + 2);
            expanded += substitute(text.substr(start + 2, end - start - 2), depth);
            text.remove_prefix(end + 1);
            if (expanded.size() > most_value_bytes) fail("expands to over 1 MB");
        }
        return expanded += text;
    }

    size_t closing_brace(std::string_view text, size_t from) const {
        for (size_t open = 1; from < text.size(); ++from) {
            open += text.substr(from).starts_with("${") ? 1 : 0;
            if (text[from] == '}' && --open == 0) return from;
        }
        fail("has a ${ that never closes; single quotes keep it as text");
    }

    /// `reference` is a name, and then perhaps an operator as shells have them, with its word.
    std::string substitute(std::string_view reference, size_t depth) {
        const std::string name(reference.substr(0, reference.find_first_of(":-?+")));
        std::string_view rest = reference.substr(name.size());
        rest.remove_prefix(rest.starts_with(':') && rest.size() > 1 ? 1 : 0);
        if (!is_name(to_upper(name)) || (!rest.empty() && !std::string_view("-?+").contains(rest.front())) ||
            depth > deepest_default)
            fail("has a ${...} that is not ${NAME} or ${NAME:-default}; single quotes keep it as text");

        std::string value = environment_(name);
        if (value.empty() && settings_.contains(to_upper(name))) value = settings_.at(to_upper(name));
        if (rest.starts_with('+')) return value.empty() ? "" : expand(rest.substr(1), depth + 1);
        if (!value.empty()) return value;
        if (rest.starts_with('?')) fail(fmt::format("needs {}, which is not set", name));
        if (rest.empty()) log::warning("line {} of .env uses {}, which is not set", line_number(), name);
        return rest.empty() ? "" : expand(rest.substr(1), depth + 1);
    }

    std::string_view text_;
    std::string_view rest_;
    Environment environment_;
    std::map<std::string, std::string> settings_;
};

}  // namespace

std::map<std::string, std::string> parse_dotenv(std::string_view text, Environment environment) {
    return Parser(text, environment).parse();
}

void load_dotenv() {
    // A Python virtual environment is often a folder of this name.
    if (std::error_code ignored; !std::filesystem::is_regular_file(".env", ignored)) return;
    for (const auto& [name, value] : parse_dotenv(read_text_file(".env"), from_environment)) {
        if (from_environment(name).empty()) setenv(name.c_str(), value.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
    }
}

}  // namespace chainkeep::cli
