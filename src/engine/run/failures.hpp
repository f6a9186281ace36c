#pragma once

#include <functional>
#include <string>
#include <vector>

#include <fmt/ranges.h>

#include "base/error.hpp"

namespace chainkeep {

/// What a run could not do, which it reports once it has done the rest.
class Failures {
  public:
    void add(std::string message) { messages_.push_back(std::move(message)); }

    /// Keeps the message of a GaveUp that `work` throws, after `subject` if there is one.
    void collect(std::string_view subject, const std::function<void()>& work) {
        try {
            work();
        } catch (const GaveUp& error) {
            add(subject.empty() ? error.what() : fmt::format("{}: {}", subject, error.what()));
        }
    }

    bool empty() const { return messages_.empty(); }
    void add(const Failures& later) { messages_.append_range(later.messages_); }

    void throw_if_any() const {
        if (!messages_.empty()) throw GaveUp("{}", fmt::join(messages_, "; "));
    }

  private:
    std::vector<std::string> messages_;
};

}  // namespace chainkeep
