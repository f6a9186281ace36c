#include "engine/repair/findings.hpp"

#include "engine/catalog.hpp"
#include "engine/network.hpp"
#include "engine/repair/rework.hpp"
#include "store/lease.hpp"

namespace chainkeep {
namespace {

constexpr std::string_view transformer_claims = "transformer";
/// A running transformer gets this long to derive what has been loaded.
constexpr int64_t transform_grace_seconds = 60;

class Inspection {
  public:
    Inspection(Store& store, const LoaderReport& report, const Bounds& bounds)
        : store_(store), report_(report), info_(*report.loader), bounds_(bounds), dataset_(dataset_of(info_)) {
        if (dataset_ != nullptr) spec_ = stored_spec(store);
    }

    std::vector<Finding> run() && {
        for (const FailedRange& failed : report_.failed_ranges) add_failed_range(failed);
        RangeSet undone = report_.expired;
        undone.remove(report_.loaded);
        add(Problem::stale_claim, unexplained(std::move(undone)), "the worker that claimed it died or stalled");
        add_gaps();
        add(Problem::stale_version, unexplained(report_.outdated), "it was derived by another version of the loader",
            Remedy::reprocess);
        add(Problem::untransformed, unexplained(report_.requested.clip(report_.loaded)),
            "transformer_progress was changed, which asks for it to be derived again", Remedy::reprocess);
        add_untransformed();
        std::ranges::stable_sort(found_, {}, &Finding::range);
        return std::move(found_);
    }

  private:
    RangeSet unexplained(RangeSet ranges) const {
        ranges.remove(report_.claimed);
        ranges.remove(explained_);
        return ranges.clip(bounds_.range());
    }

    void add(Problem problem, const RangeSet& ranges, std::string_view cause, Remedy remedy = Remedy::fix,
             bool is_fault = true) {
        explained_.add(ranges);
        for (const Range range : ranges.ranges()) {
            // Only a node has what was not kept.
            const bool needs_node = remedy == Remedy::reprocess && !report_.without_raw.clip(range).empty();
            found_.push_back({info_.layer, info_.name, problem, range, std::string(cause),
                              needs_node ? Remedy::fix : remedy, is_fault});
        }
    }

    void add_failed_range(const FailedRange& failed) {
        const RangeSet ranges(failed.range.clip(bounds_.range()));
        if (failed.status == Status::unavailable)
            return add(Problem::unavailable, ranges, failed.cause, Remedy::none, /*is_fault=*/false);
        add(Problem::failed, ranges, fmt::format("{}: {}", name_of(failed.stage), failed.cause));
    }

    /// The chain is known to have reached this.
    Position known_end() const {
        const auto top = store_.last_completed("blocks", Stage::load, no_end);
        const auto chain = store_.checkpoint("blocks");
        return std::max(
            {top ? top->range.end : 0, chain && chain->finalized ? *chain->finalized + 1 : 0, report_.extent().end});
    }

    Range expected() const {
        Range range = report_.extent();
        if (range.empty() && !(bounds_.start && bounds_.end)) return {};
        if (bounds_.start) range.begin = *bounds_.start;
        if (bounds_.end) range.end = std::min(*bounds_.end, known_end());
        if (dataset_ == nullptr || !spec_) return range;
        // A snapshot is missing once the next day's is due.
        if (!bounds_.end && has_snapshots()) {
            const auto top = store_.last_completed("blocks", Stage::load, no_end);
            if (top) range.end = std::max(range.end, top->range.end - std::min(top->range.end, spec_->slots_a_day()));
        }
        return range.clip({spec_->start_of(dataset_->since), no_end});
    }

    bool has_snapshots() const { return dataset_ != nullptr && dataset_->info.name == "validators"; }

    /// Whatever else is done, these have not all the inputs that they would need.
    RangeSet out_of_reach() const {
        RangeSet ranges;
        const uint64_t reach = dataset_->reach(*spec_);
        for (const std::string_view input : dataset_->inputs) {
            const LoaderReport of_input = report(store_, *find_loader(info_.layer, input));
            RangeSet lacking(all_positions);
            lacking.remove(of_input.extent());
            for (const FailedRange& failed : of_input.failed_ranges) {
                if (failed.status == Status::unavailable) lacking.add(failed.range);
            }
            if (input == "validators") lacking.add(of_input.pending);
            for (const Range range : lacking.ranges())
                ranges.add(cells_over({back_from(range.begin, reach), range.end}, dataset_->unit(*spec_)));
        }
        return ranges;
    }

    void add_gaps() {
        RangeSet gaps(expected());
        gaps.remove(report_.loaded);
        gaps = unexplained(std::move(gaps));
        if (!gaps.empty() && dataset_ != nullptr && spec_) gaps.remove(out_of_reach());
        if (!has_snapshots() || !spec_) return add(Problem::gap, gaps, "it has no completed row in load_state_chunks");
        for (const Range gap : gaps.ranges()) {
            const auto slots = snapshot_slots(gap, stretches_of(store_, info_, gap).front().scope.snapshots, *spec_);
            if (slots.empty()) continue;
            const std::string first =
                fmt::format("slot {} ({})", slots.front(), to_iso(spec_->time_of(consensus::Slot{slots.front()})));
            add(Problem::gap, RangeSet(gap),
                slots.size() == 1 ? "it lacks the snapshot of " + first
                                  : fmt::format("it lacks {} snapshots, from {} on", slots.size(), first));
        }
    }

    bool awaits_a_transformer(Range range) const {
        const Position derived_end = report_.derived.empty() ? 0 : report_.derived.back().end;
        if (range.begin < std::max(derived_end, report_.checkpoint ? report_.checkpoint->next : 0)) return false;
        const auto first = store_.last_completed(info_.name, Stage::load, range.begin + 1);
        return first && first->updated_at.unix_seconds + transform_grace_seconds > Timestamp::now().unix_seconds &&
               !store_.claims(transformer_claims).live.empty();
    }

    void add_untransformed() {
        for (const Range range : unexplained(report_.underived()).ranges()) {
            if (awaits_a_transformer(range)) {
                add(Problem::untransformed, RangeSet(range), "it is just loaded, and a transformer is running",
                    Remedy::none, /*is_fault=*/false);
            } else {
                add(Problem::untransformed, RangeSet(range), "it has no completed row in transformer_progress",
                    Remedy::reprocess);
            }
        }
    }

    Store& store_;
    const LoaderReport& report_;
    const LoaderInfo& info_;
    const Bounds& bounds_;
    const consensus::Dataset* dataset_;
    std::optional<consensus::ChainSpec> spec_;
    RangeSet explained_;
    std::vector<Finding> found_;
};

}  // namespace

std::string_view name_of(Problem problem) {
    return std::array{"gap",         "failed",  "unavailable", "stale_claim", "untransformed", "stale_version",
                      "lost_record", "bad_raw", "bad_link",    "bad_rows",    "stray_rows",    "untied"}
        .at(std::to_underlying(problem));
}

std::string Finding::command(std::string_view store_flags) const {
    if (remedy == Remedy::none) return "";
    const std::string verb =
        std::array{"maintain fix", "transform reprocess", "maintain fix --force"}.at(std::to_underlying(remedy) - 1);
    if (loader.empty()) return fmt::format("chainkeep {}{}", verb, store_flags);
    return fmt::format("chainkeep {0} --start-{1} {2} --end-{1} {3} --loaders {4}{5}", verb, unit_of(layer),
                       range.begin, range.end, loader, store_flags);
}

std::unique_ptr<Claim> announce_transformer(Store& store) {
    const Position own = random_id() - 1;
    return store.claim(transformer_claims, {own, own + 1});
}

std::vector<Finding> find_problems(Store& store, const LoaderReport& report, const Bounds& bounds) {
    return Inspection(store, report, bounds).run();
}

std::vector<Finding> find_lost_records(Store& store) {
    std::vector<Finding> found;
    for (std::string& cause : store.lost_records(tables_of(store.layer())))
        found.push_back({store.layer(), "", Problem::lost_record, {}, std::move(cause), Remedy::fix});
    return found;
}

}  // namespace chainkeep
