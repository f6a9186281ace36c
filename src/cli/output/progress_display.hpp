#pragma once

#include <string>
#include <thread>
#include <vector>

#include "engine/indexer.hpp"

namespace chainkeep::cli {

struct Meter {
    /// What is counted, in the plural.
    std::string unit;
    const Progress& progress;
};

/// Shows meters on stderr for as long as it lives: as a bar on a terminal, elsewhere as a log line now and then.
class ProgressDisplay {
  public:
    explicit ProgressDisplay(const std::vector<Meter>& meters);

    /// Ends the display, and logs the totals. False if nothing was done.
    bool finish();

  private:
    void show_until(const std::stop_token& stop) const;
    void show(bool terminal) const;

    const std::vector<Meter>& meters_;
    double started_;
    std::jthread thread_;
};

/// As in `1200/5000 slots, 240/s, 16s left`.
std::string progress_line(uint64_t done, uint64_t total, std::string_view unit, double elapsed_seconds);

}  // namespace chainkeep::cli
