#include "monitor/node_silence.hpp"

#include <map>
#include <mutex>

namespace chainkeep {
namespace {

/// Failures that are closer together may be of one broken connection.
constexpr int64_t least_seconds = 2;

struct Silence {
    Timestamp first;
    Timestamp last;
};

std::mutex silence_mutex;
std::map<Layer, Silence> silences;

}  // namespace

void note_request_end(Layer layer, bool was_answered) {
    const std::scoped_lock lock(silence_mutex);
    if (was_answered) return void(silences.erase(layer));
    const Timestamp now = Timestamp::now();
    silences.try_emplace(layer, now).first->second.last = now;
}

std::optional<Timestamp> nodes_silent_since(Layer layer) {
    const std::scoped_lock lock(silence_mutex);
    const auto found = silences.find(layer);
    if (found == silences.end()) return std::nullopt;
    const auto [first, last] = found->second;
    return last.unix_seconds - first.unix_seconds >= least_seconds ? std::optional(first) : std::nullopt;
}

}  // namespace chainkeep
