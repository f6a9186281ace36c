#pragma once

#include <optional>
#include <string>

#include "base/time.hpp"
#include "table/table.hpp"

/// Whether this process is getting its work done.
namespace chainkeep::health {

/// Work that is due, of which none completes.
struct Stall {
    Timestamp since;
    /// The name of its activity.
    std::string at;

    bool operator==(const Stall&) const = default;
};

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
    friend std::optional<Stall> stall_of(Layer layer, double patience_seconds);
    friend bool has_caught_up(Layer layer);

    /// For how long its work has been due, with none of its layer's completed.
    double seconds_waited() const;
    bool is_behind() const;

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

/// The same two for one layer.
std::optional<Stall> stall_of(Layer layer, double patience_seconds);
bool has_caught_up(Layer layer);

}  // namespace chainkeep::health
