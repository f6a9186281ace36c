#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace chainkeep {

/// A failure that one sentence explains to the user. Unless a subclass says otherwise, it ends the run with exit 1.
class Error : public std::exception {
  public:
    template <class... Args>
    explicit Error(fmt::format_string<Args...> format, Args&&... args)
        : message_(fmt::format(format, std::forward<Args>(args)...)) {}

    const char* what() const noexcept override { return message_.c_str(); }

  protected:
    std::string message_;
};

/// The command line or a setting is wrong: exit 2.
struct UsageError : Error {
    using Error::Error;
};

/// Another try, or another node, may do better. Nothing else is ever retried.
struct Retryable : Error {
    using Error::Error;
};

/// The time for retries ran out. It fails one piece of work, not the run.
struct GaveUp : Error {
    using Error::Error;
};

/// Bytes that do not decode, or fail a check. The message starts with the path of the field at fault.
class BadData : public Retryable {
  public:
    using Retryable::Retryable;

    void prefix_path(std::string_view field) {
        const std::string_view separator = !has_path_ ? ": " : message_.starts_with('[') ? "" : ".";
        message_ = fmt::format("{}{}{}", field, separator, message_);
        has_path_ = true;
    }
    void prefix_path(size_t index) { prefix_path(fmt::format("[{}]", index)); }

  private:
    bool has_path_ = false;
};

/// Runs `read`, and adds a field's name or an item's index to the path of any BadData that it throws.
decltype(auto) within(const auto& step, auto&& read) {
    try {
        return read();
    } catch (BadData& error) {
        error.prefix_path(step);
        throw;
    }
}

}  // namespace chainkeep
