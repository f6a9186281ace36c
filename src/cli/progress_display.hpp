#pragma once

#include <string>
#include <thread>

#include "engine/progress.hpp"

namespace chainkeep::cli {

/// Shows `progress` on stderr for as long as it lives: as a bar on a terminal, elsewhere as a log line now and then.
class ProgressDisplay {
  public:
    /// `unit` is what is counted, in the plural.
    explicit ProgressDisplay(std::string unit);

    Progress& progress() { return progress_; }
    /// Ends the display, and logs the totals.
    void finish();

  private:
    void show_until(const std::stop_token& stop) const;

    std::string unit_;
    Progress progress_;
    double started_;
    std::jthread thread_;
};

/// As in `1200/5000 slots, 240/s, 16s left`.
std::string progress_line(uint64_t done, uint64_t total, std::string_view unit, double elapsed_seconds);

}  // namespace chainkeep::cli
