#include "engine/snapshot_changes.hpp"

#include "base/stop.hpp"
#include "consensus/datasets/all.hpp"
#include "engine/run/writer.hpp"

namespace chainkeep {
namespace {

consensus::ValidatorFilter intersection(const consensus::ValidatorFilter& one,
                                        const consensus::ValidatorFilter& other) {
    if (!one.indexes || !other.indexes) return one.indexes ? one : other;
    return {one.indexes->clip(*other.indexes)};
}

}  // namespace

SnapshotChanges::SnapshotChanges(Store& store, const consensus::ChainSpec& spec, Filters& filters, Redo redo)
    : store_(store), spec_(spec), filters_(filters), info_(consensus::validator_changes().info) {
    store.visit_spans("validators", all_positions, [&](const Span& span) {
        if (!span.completed(Stage::transform)) return;
        due_.add(span.range);
        for (const Position slot : snapshot_slots(span.range, span.scope.snapshots, spec))
            snapshots_.emplace(slot, span.scope.validators);
    });
    if (due_.empty()) return;
    start_ = due_.front().begin;
    if (redo != Redo::nothing) return;
    RangeSet unrecorded = due_;
    store.visit_spans(info_.name, all_positions, [&](const Span& span) {
        note_done(span);
        if (span.completed(Stage::load)) unrecorded.remove(span.range);
    });
    due_.add(unrecorded);
}

std::string SnapshotChanges::digest_at(Position slot) const {
    const auto own = snapshots_.find(slot);
    if (own == snapshots_.end() || own == snapshots_.begin()) return "";
    return fmt::format("{}:{}:{}", std::prev(own)->first, std::prev(own)->second, own->second);
}

void SnapshotChanges::note_done(const Span& span) {
    if (!span.completed(Stage::transform) || span.loader_version != info_.version) return;
    RangeSet done(span.range);
    for (auto own = snapshots_.lower_bound(span.range.begin); own != snapshots_.end() && own->first < span.range.end;
         ++own) {
        if (digest_at(own->first) != span.scope.inputs) done.remove({own->first, own->first + 1});
    }
    due_.remove(done);
}

Work SnapshotChanges::work(uint64_t piece_size) const {
    const auto plan = [this](Range piece) -> std::optional<Job> {
        const RangeSet left = due_.clip(piece);
        if (left.empty()) return std::nullopt;
        return Job{.from = Job::From::node,
                   .range = left.front(),
                   .scope = {.derived = true},
                   .basis = completed_within(store_.spans(info_.name, left.front()), left.front())};
    };
    return {store_, info_, /*workers=*/1, piece_size, plan, [this](const Job& job, const RetryBudget& budget) {
                write(job, budget.stop);
                return job.range.end;
            }};
}

void SnapshotChanges::write(const Job& job, const std::stop_token& stop) const {
    RowWriter writer(store_, info_, job);
    std::vector<Span> spans;
    for (Range left = job.range; !left.empty();) {
        throw_if_stopped(stop);
        // A snapshot has a span to itself, as it has a digest of its own.
        const auto next = snapshots_.lower_bound(left.begin);
        const Position cut = next == snapshots_.end() ? left.end : std::clamp(next->first, left.begin + 1, left.end);
        const Job part{
            .from = job.from, .range = {left.begin, cut}, .scope = {.derived = true, .inputs = digest_at(left.begin)}};
        if (!part.scope.inputs.empty()) {
            const auto& [previous, previous_filter] = *std::prev(next);
            // A validator that only one of the two was narrowed to has not changed.
            const auto in_both = intersection(filters_.of(previous_filter), filters_.of(next->second));
            consensus::validator_changes().derive({left.begin, spec_, in_both, {}}, previous,
                                                  std::bind_front(&Store::scan, &store_), writer.batch());
        }
        spans.append_range(writer.commit_of(part).spans);
        left.begin = cut;
    }
    Commit commit = writer.commit_of(job);
    commit.spans = std::move(spans);
    writer.commit(commit);
}

}  // namespace chainkeep
