#include "engine/repair/verification.hpp"

#include <atomic>
#include <mutex>
#include <ranges>

#include "codec/hex.hpp"
#include "engine/repair/rework.hpp"
#include "engine/run/row_digests.hpp"
#include "engine/run/runner.hpp"

namespace chainkeep {
namespace {

/// Most pieces of a sparse chain are empty, and each look at one has a fixed cost.
constexpr uint64_t sparse_pieces_at_once = 100;

/// Verifies one loader. Each step gives its findings for a range, and they count only if no commit came between.
class Verification {
  public:
    Verification(Indexer& indexer, const LayerReport& layer, const Loader& loader, const std::stop_token& stop)
        : indexer_(indexer),
          store_(indexer.store),
          layer_(layer),
          loader_(loader),
          info_(loader.info()),
          report_(layer.of(loader.name())),
          progress_(indexer.of_chain),
          stop_(stop) {}

    LoaderVerdict run(Range range, const RangeSet& doubtful_inputs) && {
        RangeSet ranges = report_.loaded.clip(range);
        verdict_.postponed = ranges.clip(doubtful_inputs);
        ranges.remove(doubtful_inputs);
        verdict_.without_raw = ranges.clip(report_.without_raw);
        if (info_.is_chain()) check_edges(range);
        check_strays(range);
        check_versions(range);
        progress_.total += ranges.size();
        for (const Range run : ranges.ranges()) {
            for (const Stretch& stretch : stretches_of(layer_.coverage, loader_, run, indexer_.scope.options))
                check_stretch(stretch);
        }
        verdict_.sound.remove(verdict_.without_raw);
        join_findings();
        for (const Finding& finding : verdict_.findings) verdict_.sound.remove(finding.range);
        return std::move(verdict_);
    }

  private:
    using Findings = std::vector<Finding>;

    Finding finding(Problem problem, Range range, std::string cause) const {
        const bool can_derive = problem == Problem::bad_rows && report_.without_raw.clip(range).empty();
        return {info_.layer, info_.name,       problem,
                range,       std::move(cause), can_derive ? Remedy::reprocess : Remedy::refetch};
    }

    void keep(Range range, const std::function<Findings()>& step) {
        const auto spans = [&] { return completed_within(store_.spans(info_, range), range); };
        for (;;) {
            const std::vector<Span> before = spans();
            const Findings found = step();
            if (!found.empty() && spans() != before) continue;
            const std::scoped_lock lock(mutex_);
            return verdict_.findings.append_range(found);
        }
    }

    void check_edges(Range range) {
        std::optional<Span> last;
        store_.visit_spans(info_, range, [&](const Span& span) {
            if (!span.completed(Stage::load)) return;
            if (last && last->range.end == span.range.begin && !info_.links(last->edges, span.edges)) {
                verdict_.findings.push_back(
                    finding(Problem::bad_link, last->range.hull(span.range),
                            fmt::format("the blocks before and from {} do not link", span.range.begin)));
            }
            last = span;
        });
    }

    /// Another version's rows cannot be compared with ours, and so cannot be called sound.
    void check_versions(Range range) {
        if (report_.outdated.clip(range).empty()) return;
        for (Finding& found :
             find_problems(store_, indexer_.catalogue, layer_, loader_, {.start = range.begin, .end = range.end})) {
            if (found.problem == Problem::stale_version) verdict_.findings.push_back(std::move(found));
        }
    }

    void check_strays(Range range) {
        RangeSet uncovered(range);
        uncovered.remove(report_.loaded);
        for (const Range gap : uncovered.ranges()) keep(gap, [&] { return strays_in(gap); });
    }

    Findings strays_in(Range gap) const {
        RangeSet uncovered(gap);
        for (const Span& span : store_.spans(info_, gap)) {
            if (span.completed(Stage::load)) uncovered.remove(span.range);
        }
        Findings found;
        const Tables tables = info_.tables();
        const std::vector<Range> ranges = uncovered.ranges();
        for (const auto& [range, table] : std::views::cartesian_product(ranges, tables)) {
            const Table positions = table->select({});
            const auto end_row = [&](bool last) -> std::optional<Position> {
                const Rows rows = store_.search(positions, {.range = range, .descending = last, .limit = 1}).rows;
                return rows.count > 0 ? std::optional(rows.columns.front().number<Position>(0)) : std::nullopt;
            };
            try {
                if (const auto first = end_row(false)) {
                    found.push_back(finding(Problem::stray_rows, {*first, end_row(true).value_or(*first) + 1},
                                            "it has rows that no commit recorded"));
                }
            } catch (const Unreadable& damage) {
                found.push_back(finding(Problem::stray_rows, damage.range.clip(range), damage.cause));
            }
        }
        return found;
    }

    void check_stretch(const Stretch& stretch) {
        Runner runner(indexer_, goal_of(indexer_, loader_, stretch, Redo::derived, no_end));
        const std::vector<Range> pieces =
            split_on_grid(stretch.range, runner.piece_size() * (info_.is_sparse ? sparse_pieces_at_once : 1));
        const bool can_derive = stretch.scope.raw || info_.raw == nullptr;
        std::atomic<size_t> next = 0;
        const Task task = [&](const std::stop_token& group) {
            for (size_t i = next++; i < pieces.size(); i = next++) {
                keep(pieces[i],
                     [&] { return can_derive ? derive_again(runner, pieces[i], group) : read_through(pieces[i]); });
                progress_.done += pieces[i].size();
            }
        };
        run_together(std::vector(std::min<size_t>(loader_.looks_back() ? 1 : indexer_.workers, pieces.size()), task),
                     stop_);
    }

    Finding finding_of(const Unreadable& damage, Range range) const {
        const bool is_derived = std::ranges::contains(info_.derived, damage.table, &Table::name);
        return finding(is_derived ? Problem::bad_rows : Problem::bad_raw, damage.range.hull(range), damage.cause);
    }

    Findings derive_again(Runner& runner, Range piece, const std::stop_token& stop) {
        Findings found;
        while (auto job = runner.plan(piece)) {
            RowDigests derived(info_);
            job->audit = &derived;
            job->scope.raw = info_.raw != nullptr;
            try {
                runner.run(*job, {.stop = stop});
                found.append_range(compare(derived, job->range));
                const std::scoped_lock lock(mutex_);
                verdict_.sound.add(job->range);
            } catch (const BadData& damage) {
                found.push_back(finding(Problem::bad_raw, job->range, damage.what()));
            } catch (const Unreadable& damage) {
                found.push_back(finding_of(damage, job->range));
            } catch (const StaleBasis&) {
                continue;
            }
            piece.begin = job->range.end;
        }
        return found;
    }

    Findings compare(const RowDigests& derived, Range range) const {
        Findings found;
        for (const Table* table : info_.tables()) {
            if (table == info_.raw_parts) continue;
            const bool is_raw = table == info_.raw;
            const RangeSet counted = is_raw ? RangeSet(range) : report_.derived.clip(range);
            if (counted.empty()) continue;
            try {
                RowDigests stored(info_);
                stored.add_stored(store_, *table, counted.hull());
                const Range differing = stored.differences(*table, derived).clip(counted).hull();
                if (differing.empty()) continue;
                found.push_back(finding(is_raw ? Problem::bad_raw : Problem::bad_rows, differing,
                                        fmt::format("the rows of {} are not those that {} give", table->name,
                                                    info_.raw != nullptr ? "the replies" : "its inputs")));
            } catch (const Unreadable& damage) {
                found.push_back(finding_of(damage, range));
            }
        }
        return found;
    }

    /// Without replies, all that can be told is that the tables can be read, and that their blocks link.
    Findings read_through(Range piece) const {
        try {
            for (const Table* table : info_.derived) store_.scan(*table, piece, [](const StoredRow& /*row*/) {});
            for (const Span& span : store_.spans(info_, info_.is_chain() && !info_.is_sparse ? piece : Range{})) {
                if (span.completed(Stage::transform) && !links_within(span))
                    return {finding(Problem::bad_link, span.range, "the rows of blocks do not link")};
            }
        } catch (const Unreadable& damage) {
            return {finding_of(damage, piece)};
        }
        return {};
    }

    bool links_within(const Span& span) const {
        std::string last = to_hex(span.edges.parent);
        bool links = true;
        store_.scan(info_.derived.front()->select({info_.hash_column, info_.parent_column}), span.range,
                    [&](const StoredRow& row) {
                        links =
                            std::exchange(last, row.text(info_.hash_column)) == row.text(info_.parent_column) && links;
                    });
        return links && last == to_hex(span.edges.last);
    }

    /// One damaged file is met once for each of its chunks.
    void join_findings() {
        Findings& all = verdict_.findings;
        std::ranges::sort(all, {}, [](const Finding& one) { return std::tie(one.cause, one.range); });
        Findings joined;
        for (Finding& next : all) {
            if (!joined.empty() && joined.back().cause == next.cause && joined.back().range.end >= next.range.begin) {
                joined.back() = finding(next.problem, joined.back().range.hull(next.range), next.cause);
            } else {
                joined.push_back(std::move(next));
            }
        }
        // Replies come before what is derived from them, so that the commands can be run in order.
        std::ranges::stable_sort(
            joined, {}, [](const Finding& one) { return std::pair(one.remedy != Remedy::refetch, one.range); });
        all = std::move(joined);
    }

    Indexer& indexer_;
    Store& store_;
    const LayerReport& layer_;
    const Loader& loader_;
    const LoaderInfo& info_;
    const LoaderReport& report_;
    Progress& progress_;
    const std::stop_token& stop_;
    std::mutex mutex_;
    LoaderVerdict verdict_{&info_};
};

}  // namespace

std::vector<LoaderVerdict> verify(Indexer& indexer, const Target& target, const std::stop_token& stop) {
    const LayerReport report(indexer.store, indexer.catalogue, Records::chunks);
    std::vector<LoaderVerdict> verdicts;
    for (const Loader* loader : target.loaders) {
        RangeSet doubtful;
        for (const LoaderVerdict& earlier : verdicts) {
            if (!loader->reads(*earlier.loader)) continue;
            RangeSet damaged = earlier.postponed;
            for (const Finding& finding : earlier.findings) damaged.add(finding.range);
            for (const Range range : damaged.ranges())
                doubtful.add(loader->depending_on(range, report.coverage).hull(cells_over(range, loader->unit())));
        }
        verdicts.push_back(Verification(indexer, report, *loader, stop).run(target.bounds.range(), doubtful));
    }
    return verdicts;
}

std::optional<Range> tied_to(TableReader& store, const LoaderVerdict& blocks, const Hash& root) {
    const std::string column(blocks.loader->hash_column);
    const Table hashes = blocks.loader->raw->select({column});
    for (const Range run : blocks.sound.ranges()) {
        const Rows rows = store.search(hashes, {.range = run, .matches = {{{column}, {to_hex(root)}}}}).rows;
        if (rows.count > 0) return Range{run.begin, rows.columns.front().number<Position>(0) + 1};
    }
    return std::nullopt;
}

}  // namespace chainkeep
