#pragma once

#include <optional>
#include <string>

#include "table/table.hpp"

/// Whether this process is getting its work done.
namespace chainkeep::health {

/// One loop that looks for work and does it. Its work counts as due until it says that it has caught up.
class Activity {
  public:
    /// `name` ends a sentence such as "the consensus layer is behind at".
    Activity(Layer layer, std::string name);
    Activity(const Activity&) = delete;
    Activity& operator=(const Activity&) = delete;
    ~Activity();

    void begin_pass();
    enum class Pass : uint8_t { caught_up, behind };
    void end_pass(Pass pass);

  private:
    friend std::optional<std::string> why_stalled(double patience_seconds);
    friend std::optional<std::string> why_behind();

    Layer layer_;
    std::string name_;
    std::optional<double> due_since_;
    bool caught_up_ = false;
};

void note_completed(Layer layer);

/// Nothing unless some layer has had work due, and completed none, for `patience_seconds`.
std::optional<std::string> why_stalled(double patience_seconds);
/// Nothing if there are activities, and all have caught up.
std::optional<std::string> why_behind();

}  // namespace chainkeep::health
