#include "node/logs/window.hpp"

#include <algorithm>
#include <regex>

#include "codec/number.hpp"

namespace chainkeep {
namespace {

constexpr uint64_t widest_window = 1'000'000;
constexpr uint64_t longest_probe_gap = 1024;

/// The least count in an error's words, leaving out its code and anything in hex. No limit is below 5.
std::optional<uint64_t> limit_in(std::string_view words) {
    static const std::regex noise(R"re(^HTTP \d+|"(code|id)": ?-?\d+|0x[0-9a-fA-F]+|,(?=\d{3}))re");
    static const std::regex count(R"(\b(\d{1,12})([kK]?)\b)");
    const std::string text = std::regex_replace(std::string(words), noise, "");
    std::optional<uint64_t> least;
    for (std::sregex_iterator match(text.begin(), text.end(), count); match != std::sregex_iterator(); ++match) {
        const uint64_t number = parse_uint64(match->str(1)) * (match->length(2) > 0 ? 1000 : 1);
        if (number >= 5) least = std::min(number, least.value_or(number));
    }
    return least;
}

}  // namespace

uint64_t LogWindow::blocks() const {
    const std::scoped_lock lock(mutex_);
    return blocks_;
}

uint64_t LogWindow::at_once() const {
    constexpr size_t most = 8;
    constexpr size_t logs_a_batch = 2000;
    const std::scoped_lock lock(mutex_);
    return blocks_ > widest_served_ ? 1 : std::clamp<size_t>(logs_a_batch / (last_logs_ + 1), 1, most);
}

void LogWindow::note_served(uint64_t blocks, size_t logs) {
    const std::scoped_lock lock(mutex_);
    widest_served_ = std::max(widest_served_, blocks);
    most_served_ = std::max(most_served_, logs);
    if (std::exchange(had_too_many_, false))
        wanted_logs_ = std::max({100.0, 1.2 * static_cast<double>(logs), 0.8 * static_cast<double>(most_served_)});
    wanted_logs_ =
        std::min({1.005 * wanted_logs_, most_wanted_logs, 0.7 * static_cast<double>(cut_at_.value_or(no_end))});
    const bool is_time_to_probe = until_probe_ == 1;
    until_probe_ = back_from(until_probe_, 1);
    if (blocks >= narrowest_refused_ || is_time_to_probe) narrowest_refused_ = no_end;
    // The short end of a range says nothing of a whole window.
    if (2 * blocks < blocks_ && static_cast<double>(logs) < wanted_logs_) return;
    last_logs_ = logs;

    const double by_logs = static_cast<double>(blocks) * wanted_logs_ / static_cast<double>(logs + 1);
    // Between what was served and what was refused lies the limit, which is sought to within a twentieth.
    const uint64_t unknown = narrowest_refused_ - std::min(widest_served_, narrowest_refused_);
    const uint64_t by_width = widest_served_ + (unknown > widest_served_ / 20 ? unknown / 2 : 0);
    blocks_ = std::max<uint64_t>(1, std::min({4 * blocks, static_cast<uint64_t>(by_logs), by_width, widest_window}));
}

void LogWindow::note_too_wide(uint64_t blocks, std::optional<uint64_t> limit) {
    const bool is_stated = limit && *limit < blocks;
    if (until_probe_ == 0) until_probe_ = probe_gap_ = std::min(2 * probe_gap_, longest_probe_gap);
    narrowest_refused_ = std::min(narrowest_refused_, is_stated ? *limit + 1 : blocks);
    if (widest_served_ >= narrowest_refused_) widest_served_ = 0;
    blocks_ = std::min(blocks_, is_stated ? *limit : std::max(widest_served_, blocks / 2));
}

void LogWindow::note_refused(uint64_t blocks, RpcFault fault, std::string_view words) {
    const auto limit = fault == RpcFault::too_wide ? limit_in(words) : std::nullopt;
    const std::scoped_lock lock(mutex_);
    const bool is_about_logs = fault == RpcFault::too_many || fault == RpcFault::too_large;
    if (fault == RpcFault::too_wide || (!is_about_logs && blocks > widest_served_)) return note_too_wide(blocks, limit);
    had_too_many_ = true;
    blocks_ = std::min(blocks_, std::max<uint64_t>(blocks / 2, 1));
}

void LogWindow::note_failed() {
    const std::scoped_lock lock(mutex_);
    blocks_ = std::max<uint64_t>(blocks_ / 4, 1);
}

void LogWindow::note_cut(uint64_t blocks, size_t logs) {
    const std::scoped_lock lock(mutex_);
    cut_at_ = logs;
    blocks_ = std::min(blocks_, std::max<uint64_t>(blocks / 2, 1));
}

bool LogWindow::cuts_at(size_t logs) const {
    const std::scoped_lock lock(mutex_);
    return cut_at_ == logs;
}

}  // namespace chainkeep
