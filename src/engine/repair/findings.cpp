#include "engine/repair/findings.hpp"

#include "engine/repair/rework.hpp"
#include "store/lease.hpp"

namespace chainkeep {
namespace {

constexpr std::string_view transformer_claims = "transformer";
/// A running transformer gets this long to derive what has been loaded.
constexpr int64_t transform_grace_seconds = 60;

class Inspection {
  public:
    Inspection(StoreReader& store, const Catalogue& catalogue, const LayerReport& layer, const Loader& loader,
               const Bounds& bounds)
        : store_(store),
          layer_(layer),
          chain_(layer.of(catalogue.chain_of(loader).name())),
          loader_(loader),
          report_(layer.of(loader.name())),
          info_(loader.info()),
          bounds_(bounds) {}

    std::vector<Finding> run() && {
        for (const Run& run : report_.runs) add_undone(run);
        RangeSet undone = report_.expired;
        undone.remove(report_.loaded);
        add(Problem::stale_claim, unexplained(std::move(undone)), "the worker that claimed it died or stalled");
        add_gaps();
        add(Problem::stale_version, unexplained(report_.outdated), "it was derived by another version of the loader",
            Remedy::reprocess);
        add(Problem::untransformed, unexplained(report_.requested.clip(report_.loaded)),
            "transformer_progress was changed, which asks for it to be derived again", Remedy::reprocess);
        add_untransformed();
        add_discrepancies();
        std::ranges::stable_sort(found_, {}, &Finding::range);
        return std::move(found_);
    }

  private:
    RangeSet unexplained(RangeSet ranges) const {
        ranges.remove(report_.claimed);
        ranges.remove(explained_);
        return ranges.clip(bounds_.range());
    }

    void add(Problem problem, const RangeSet& ranges, std::string_view cause, Remedy remedy = Remedy::fix) {
        explained_.add(ranges);
        for (const Range range : ranges.ranges()) {
            // Only a node has what was not kept.
            const bool needs_node = remedy == Remedy::reprocess && !report_.without_raw.clip(range).empty();
            found_.push_back(
                {info_.layer, info_.name, problem, range, std::string(cause), needs_node ? Remedy::fix : remedy});
        }
    }

    void add_undone(const Run& run) {
        const RangeSet ranges(run.range.clip(bounds_.range()));
        if (run.status == Status::unavailable) add(Problem::unavailable, ranges, run.error, Remedy::none);
        if (run.status == Status::failed)
            add(Problem::failed, ranges, fmt::format("{}: {}", name_of(run.stage), run.error));
    }

    Range expected() const {
        Range range = report_.extent();
        if (range.empty() && !(bounds_.start && bounds_.end)) return {};
        const Position chain_end = chain_.loaded.hull().end;
        const auto finalized = chain_.checkpoint ? chain_.checkpoint->finalized : std::nullopt;
        if (bounds_.start) range.begin = *bounds_.start;
        if (bounds_.end) {
            range.end = std::min(*bounds_.end, std::max({chain_end, finalized ? *finalized + 1 : 0, range.end}));
        } else if (loader_.longest_silence() > 0) {
            // A sparse loader's row is missing once the next one is due.
            range.end = std::max(range.end, back_from(chain_end, loader_.longest_silence()));
        }
        return range.clip({loader_.supported().begin, no_end});
    }

    /// Whatever else is done, these have not all the inputs that they would need.
    RangeSet out_of_reach() const {
        RangeSet ranges;
        // It looks back over its inputs' gaps, so those are none of its own.
        if (loader_.looks_back()) {
            ranges.add(all_positions);
            ranges.remove(loader_.with_inputs(layer_.coverage, chain_.loader->name));
            return ranges;
        }
        for (const std::string_view input : info_.inputs) {
            RangeSet lacking(all_positions);
            lacking.remove(layer_.of(input).extent());
            lacking.add(layer_.coverage.with_status(input, Stage::load, Status::unavailable));

            for (const Range range : lacking.ranges())
                ranges.add(cells_over({back_from(range.begin, loader_.reach()), range.end}, loader_.unit()));
        }
        return ranges;
    }

    /// Next to a range that is not wanted, a loader lacks the inputs for a unit or a day.
    RangeSet margins_of_unwanted(RangeSet gaps) const {
        RangeSet margins;
        gaps.remove(loader_.with_inputs(layer_.coverage, chain_.loader->name));
        for (const std::string_view input : info_.inputs) {
            const RangeSet unwanted = layer_.coverage.unwanted(input);
            for (const Range gap : gaps.ranges()) {
                const Range needed = loader_.inputs_of(loader_.units_of(gap), layer_.coverage);
                if (!unwanted.clip(needed).empty()) margins.add(gap);
            }
        }
        return margins;
    }

    void add_gaps() {
        RangeSet gaps(expected());
        gaps.remove(report_.loaded);
        gaps.remove(out_of_reach());
        gaps.remove(report_.below_floor);
        // Both ends of a range are a question about all that is between them.
        if (!bounds_.start || !bounds_.end) gaps.remove(report_.left_out);
        gaps.remove(margins_of_unwanted(gaps));
        for (const Range gap : unexplained(std::move(gaps)).ranges()) {
            const auto cause =
                loader_.describe_gap(gap, stretches_of(layer_.coverage, loader_, gap).front().scope.options);
            if (cause) add(Problem::gap, RangeSet(gap), *cause);
        }
    }

    bool awaits_a_transformer(Range range) const {
        const Position derived_end = report_.derived.empty() ? 0 : report_.derived.back().end;
        if (range.begin < std::max(derived_end, report_.checkpoint ? report_.checkpoint->next : 0)) return false;
        const auto is_new = [](const Span& span) {
            return span.completed(Stage::load) &&
                   span.updated_at.unix_seconds + transform_grace_seconds > Timestamp::now().unix_seconds;
        };
        return std::ranges::any_of(store_.spans(info_, {range.begin, range.begin + 1}), is_new) &&
               !store_.claims(transformer_claims).live.empty();
    }

    void add_untransformed() {
        for (const Range range : unexplained(report_.underived()).ranges()) {
            if (awaits_a_transformer(range)) {
                add(Problem::untransformed, RangeSet(range), "it is just loaded, and a transformer is running",
                    Remedy::none);
            } else {
                add(Problem::untransformed, RangeSet(range),
                    fmt::format("these {}s are loaded, and not yet derived", unit_of(info_.layer)), Remedy::reprocess);
            }
        }
    }

    void add_discrepancies() {
        const TableScan scan = std::bind_front(&TableReader::scan, &store_);
        try {
            for (const auto& [range, text] : loader_.discrepancies(scan, report_.derived.clip(bounds_.range()).hull()))
                add(Problem::unexplained, RangeSet(range), text, Remedy::none);
        } catch (const Unreadable& damage) {
            add(Problem::bad_rows, report_.derived.clip(damage.range), damage.cause, Remedy::reprocess);
        }
    }

    StoreReader& store_;
    const LayerReport& layer_;
    const LoaderReport& chain_;
    const Loader& loader_;
    const LoaderReport& report_;
    const LoaderInfo& info_;
    const Bounds& bounds_;

    RangeSet explained_;
    std::vector<Finding> found_;
};

}  // namespace

std::string_view name_of(Problem problem) {
    return std::array{"gap",           "failed",      "unavailable", "stale_claim", "untransformed",
                      "stale_version", "lost_record", "unexplained", "bad_raw",     "bad_link",
                      "bad_rows",      "stray_rows",  "untied"}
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

std::unique_ptr<Claim> announce_transformer(StoreWriter& store) {
    const Position own = random_id() - 1;
    return store.claim(transformer_claims, {own, own + 1});
}

std::vector<Finding> find_problems(StoreReader& store, const Catalogue& catalogue, const LayerReport& report,
                                   const Loader& loader, const Bounds& bounds) {
    return Inspection(store, catalogue, report, loader, bounds).run();
}

std::vector<Finding> find_lost_records(Store& store, const Tables& tables) {
    std::vector<Finding> found;
    for (std::string& cause : store.lost_records(tables))
        found.push_back({store.layer(), "", Problem::lost_record, {}, std::move(cause), Remedy::fix});
    return found;
}

}  // namespace chainkeep
