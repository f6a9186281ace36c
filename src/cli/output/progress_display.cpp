#include "cli/output/progress_display.hpp"

#include <iostream>

#include <indicators/progress_bar.hpp>
#include <unistd.h>

#include "base/log.hpp"
#include "base/stop.hpp"
#include "base/time.hpp"
#include "cli/output/quantities.hpp"

namespace chainkeep::cli {
namespace {

constexpr double bar_period_seconds = 0.2;
constexpr double log_period_seconds = 10;
constexpr std::string_view wipe_line = "\r\033[K";

void draw_bar(uint64_t done, uint64_t total, const std::string& line) {
    namespace option = indicators::option;
    indicators::ProgressBar bar(option::BarWidth{24}, option::PostfixText{line}, option::MaxProgress{total + 1},
                                option::Stream{std::cerr});
    bar.set_progress(done);
}

}  // namespace

std::string progress_line(uint64_t done, uint64_t total, std::string_view unit, double elapsed_seconds) {
    std::string count = fmt::format("{}/{} {}", done, total, unit);
    if (done == 0) return count;
    const double rate = static_cast<double>(done) / elapsed_seconds;
    return fmt::format("{}, {:.{}f}/s, {} left", count, rate, rate < 10 ? 1 : 0,
                       duration_text(static_cast<double>(total - done) / rate));
}

ProgressDisplay::ProgressDisplay(const std::vector<Meter>& meters)
    : meters_(meters), started_(steady_seconds()), thread_([this](const std::stop_token& stop) { show_until(stop); }) {}

void ProgressDisplay::show_until(const std::stop_token& stop) const {
    const bool terminal = isatty(STDERR_FILENO) != 0 && !log::has_format();
    try {
        for (;;) {
            sleep_seconds(terminal ? bar_period_seconds : log_period_seconds, stop);
            show(terminal);
        }
    } catch (const Interrupted&) {
        if (terminal) std::cerr << wipe_line;
    }
}

void ProgressDisplay::show(bool terminal) const {
    uint64_t all_done = 0;
    uint64_t all = 0;
    std::string line;
    for (const Meter& meter : meters_) {
        const uint64_t total = meter.progress.total;
        if (meter.progress.done >= total) continue;
        const uint64_t done = std::min(total, meter.progress.done + meter.progress.in_hand);
        line += (line.empty() ? "" : "; ") + progress_line(done, total, meter.unit, steady_seconds() - started_);
        all_done += done;
        all += total;
    }
    if (line.empty()) return;
    terminal ? draw_bar(all_done, all, line) : log::info("{}", line);
}

bool ProgressDisplay::finish() {
    thread_ = {};
    bool any_done = false;
    for (const Meter& meter : meters_) {
        const uint64_t done = meter.progress.done;
        if (done > 0) log::info("{} {} done in {:.1f} s", done, meter.unit, steady_seconds() - started_);
        any_done = any_done || done > 0;
    }
    return any_done;
}

}  // namespace chainkeep::cli
