#pragma once

#include "monitor/notice.hpp"

namespace chainkeep {

/// How a store is doing, as `status`, the API and the page all tell it.
struct Verdict {
    /// The first that holds counts.
    enum class State : uint8_t { node_unreachable, node_syncing, stalled, faults, catching_up, in_sync, no_writer };

    State state = State::no_writer;
    /// A clause, or empty.
    std::string detail;
    /// When the trouble with a node or a writer began.
    std::optional<Timestamp> since;
    /// A writer's `/health` fails, or would if it could answer.
    bool is_stalled = false;
    size_t faults = 0;
    /// Of all the writers that are catching up.
    std::optional<Headway> headway;

    /// The state in words.
    std::string title() const;
    /// Nobody needs to do anything.
    bool is_ok() const { return state > State::faults; }
};

std::string_view name_of(Verdict::State state);

/// For a store that has `stored_layers`, and whose writers have posted `notices`.
Verdict verdict_of(const std::vector<Notice>& notices, const std::vector<Layer>& stored_layers, size_t faults,
                   Timestamp now);

/// As in `45s`, `12m`, `3h05m` and `20d`.
std::string rough_duration(uint64_t seconds);
/// Rounded down to a tenth, so that 100 means all. `whole` is not 0.
double percent_of(uint64_t part, uint64_t whole);

}  // namespace chainkeep
