#include "export/reading.hpp"

#include "base/log.hpp"
#include "base/stop.hpp"
#include "store/state_tables.hpp"

namespace chainkeep::exporting {
namespace {

/// ClickHouse holds a reply until it is complete, so one query must not be for everything. The width of the next
/// follows from how long the last one took.
uint64_t next_width(uint64_t width, double seconds) {
    constexpr uint64_t widest = 1 << 17;
    return std::clamp<uint64_t>(seconds < 1 ? 2 * width : seconds > 4 ? width / 2 : width, 1, widest);
}

}  // namespace

void until_unchanged(const std::function<void()>& attempt, const std::function<bool()>& can_retry) {
    constexpr int most_tries = 5;
    for (int tries = 1;; ++tries) {
        try {
            return attempt();
        } catch (const Changed& change) {
            if (can_retry && !can_retry())
                throw Error("{}, so what was written is not of one moment; drop it, and export again", change.what());
            if (tries == most_tries) throw Changed("{}, on each of {} tries", change.what(), tries);
            log::info("{}; reading again", change.what());
        }
    }
}

void Reading::visit_until(Position end, const RowVisitor& visit) {
    const Table input = subject_.input();
    for (uint64_t width = 256; !unread_.empty() && unread_.front().begin < end;) {
        throw_if_stopped(stop_);
        const Range next = unread_.front();
        window_ = next.clip({0, std::min(end, next.begin + width)});
        // What a reorg may change is read apart, and so for as short a time as can be.
        if (window_.begin < holdings_.final_end) window_.end = std::min(window_.end, holdings_.final_end);
        unread_.remove(window_);
        read_.add(window_);
        const double began = steady_seconds();
        subject_.store.scan(input, window_, visit);
        width = next_width(width, steady_seconds() - began);
        check();
    }
}

void Reading::check() {
    const uint64_t latest = subject_.store.last_change();
    const Range window = std::exchange(window_, {});
    if (latest == last_change_) return;
    const auto changed = [&](Range range) {
        return Changed("{} of {} changed during the read", describe(subject_.layer(), range), subject_.name());
    };
    bool is_ahead_changed = false;
    for (const Change& change : holdings_.changes_since(std::exchange(last_change_, latest))) {
        // Rows that expire after they were read are still the chain's.
        const RangeSet spoilt = (change.kind == ChangeKind::expired ? RangeSet(window) : read_).clip(change.range);
        if (!spoilt.empty()) throw changed(spoilt.hull());
        is_ahead_changed = is_ahead_changed || !unread_.clip(change.range).empty();
    }
    if (!is_ahead_changed) return;
    RangeSet gone = unread_;
    gone.remove(Holdings(subject_).stored);
    if (!gone.empty()) throw changed(gone.hull());
}

void visit_whole_table(const Subject& subject, const RowVisitor& visit) {
    StoreReader& store = subject.store;
    if (subject.table.is_log) return store.scan(subject.input(), all_positions, visit);
    // Only these two are in several files, of which a commit may change some during the read.
    const StateTables& state = state_tables(subject.layer());
    const bool is_in_pieces =
        subject.table.name == state.load_state.name || subject.table.name == state.transformer_progress.name;
    const uint64_t before = store.last_change();
    store.read_whole(subject.input(), visit);
    if (is_in_pieces && store.last_change() != before) throw Changed("{} changed during the read", subject.name());
}

void Batcher::add(const StoredRow& row) {
    rows_.append(row);
    ++count_;
    if (rows_.size_bytes() >= batch_bytes_) flush();
}

void Batcher::flush() {
    throw_if_stopped(stop_);
    if (rows_.count > 0) sink_(rows_);
    rows_.clear();
}

}  // namespace chainkeep::exporting
