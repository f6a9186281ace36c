#pragma once

#include <functional>
#include <vector>

#include <fmt/ranges.h>

#include "base/error.hpp"

namespace chainkeep {

/// A node cannot answer that yet. The range stays pending, and is no fault.
struct NotYet : GaveUp {
    using GaveUp::GaveUp;
};

/// What a run could not do, which it reports once it has done the rest.
class Failures {
  public:
    void add(std::string message) { messages_.push_back(std::move(message)); }
    void add(const Failures& later) { messages_.append_range(later.messages_); }

    /// Keeps the message of a GaveUp that `work` throws, after `subject` if there is one.
    void collect(const std::function<void()>& work, std::string_view subject = "") {
        try {
            work();
        } catch (const GaveUp& error) {
            add(subject.empty() ? error.what() : fmt::format("{}: {}", subject, error.what()));
        }
    }

    bool empty() const { return messages_.empty(); }
    void throw_if_any() const {
        if (!messages_.empty()) throw GaveUp("{}", fmt::join(messages_, "; "));
    }

  private:
    std::vector<std::string> messages_;
};

}  // namespace chainkeep
