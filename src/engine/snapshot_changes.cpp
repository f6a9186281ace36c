#include "engine/snapshot_changes.hpp"

#include <algorithm>

#include "base/stop.hpp"
#include "consensus/datasets/all.hpp"
#include "engine/writer.hpp"

namespace chainkeep {
namespace {

/// Keeps a commit's spans few enough to hold.
constexpr uint64_t chunks_a_commit = 2000;

consensus::ValidatorFilter intersection(consensus::ValidatorFilter one, const consensus::ValidatorFilter& other) {
    if (!one.indexes || !other.indexes) return one.indexes ? one : other;
    RangeSet only_one = *one.indexes;
    only_one.remove(*other.indexes);
    one.indexes->remove(only_one);
    return one;
}

class ChangeLog {
  public:
    ChangeLog(Store& store, const consensus::ChainSpec& spec) : store_(store), spec_(spec) {
        store.visit_spans("validators", all_positions, [&](const Span& span) {
            if (!span.completed(Stage::transform)) return;
            due_.add(span.range);
            for (const Position slot : snapshot_slots(span.range, span.scope.snapshots, spec))
                snapshots_.emplace(slot, span.scope.validators);
        });
        if (!due_.empty()) store.draft()->commit({.loader = &info_, .start = due_.front().begin});
        store.visit_spans(info_.name, all_positions, [&](const Span& span) { note_done(span); });
    }

    void update(Filters& filters, Position end, const std::stop_token& stop) {
        for (const Range run : due_.clip({0, end}).ranges()) {
            for (Range range : split_on_grid(run, chunks_a_commit * store_.chunk_size())) {
                while (!range.empty()) {
                    throw_if_stopped(stop);
                    // A snapshot has a span to itself, as it has a digest of its own.
                    const auto next = snapshots_.lower_bound(range.begin);
                    const Position cut =
                        next == snapshots_.end() ? range.end : std::clamp(next->first, range.begin + 1, range.end);
                    write({std::exchange(range.begin, cut), cut}, filters);
                }
            }
        }
    }

  private:
    /// Empty where there is nothing to compare.
    std::string digest_at(Position slot) const {
        const auto own = snapshots_.find(slot);
        if (own == snapshots_.end() || own == snapshots_.begin()) return "";
        return fmt::format("{}:{}:{}", std::prev(own)->first, std::prev(own)->second, own->second);
    }

    void note_done(const Span& span) {
        if (!span.completed(Stage::transform) || span.loader_version != info_.version) return;
        RangeSet done(span.range);
        for (auto own = snapshots_.lower_bound(span.range.begin);
             own != snapshots_.end() && own->first < span.range.end; ++own) {
            if (digest_at(own->first) != span.scope.inputs) done.remove({own->first, own->first + 1});
        }
        due_.remove(done);
    }

    void write(Range range, Filters& filters) {
        const auto claim = store_.claim(info_.name, range);
        if (!claim) return;
        const Job job{.from = Job::From::node,
                      .range = range,
                      .scope = {.derived = true, .inputs = digest_at(range.begin)},
                      .basis = completed_within(store_.spans(info_.name, range), range)};
        RowWriter writer(store_, info_, job.scope);
        if (!job.scope.inputs.empty()) {
            const auto& [previous, previous_filter] = *std::prev(snapshots_.find(range.begin));
            // A validator that only one of the two was narrowed to has not changed.
            const auto in_both = intersection(filters.of(previous_filter), filters.of(snapshots_.at(range.begin)));
            consensus::validator_changes().derive({range.begin, spec_, in_both, {}}, previous,
                                                  std::bind_front(&Store::scan, &store_), writer.batch());
        }
        try {
            writer.commit(job);
        } catch (const StaleBasis&) {
            return;  // Another process has done it.
        }
    }

    Store& store_;
    const consensus::ChainSpec& spec_;
    const LoaderInfo& info_ = consensus::validator_changes().info;
    /// Each with its filter.
    std::map<Position, std::string> snapshots_;
    RangeSet due_;
};

}  // namespace

void derive_validator_changes(Store& store, const consensus::ChainSpec& spec, Filters& filters, Position end,
                              const std::stop_token& stop) {
    ChangeLog(store, spec).update(filters, end, stop);
}

}  // namespace chainkeep
