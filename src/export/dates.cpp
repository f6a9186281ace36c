#include "export/dates.hpp"

#include <cmath>

#include "base/log.hpp"
#include "catalogue/network.hpp"

namespace chainkeep::exporting {
namespace {

struct DatedBlock {
    Position number = 0;
    Timestamp time;
};

/// Tells the execution block of a time by the stored blocks of the subject's chain, of which a sparse one has only
/// some.
class BlockClock {
  public:
    explicit BlockClock(const Subject& subject) : store_(subject.store) {
        const Coverage coverage = store_.coverage();
        const auto catalogue = subject.catalogue->get();
        const LoaderInfo& chain = catalogue->chain_of(*catalogue->find(subject.loader)).info();
        const bool is_raw = chain.raw->name == subject.table.name;
        const Table& blocks = is_raw ? *chain.raw : *chain.derived.front();
        times_ = blocks.select({blocks.columns[1].name});
        covered_ = is_raw ? coverage.where(chain.name, [](const Run& run) { return run.scope.raw; })
                          : coverage.completed(chain.name, Stage::transform);
        const auto first = first_in(all_positions);
        const auto last = last_in(all_positions);
        if (!first || !last)
            throw Error("the store has no blocks of {} to tell a time by; chainkeep sync adds them", subject.name());
        if (last->time > first->time)
            seconds_a_block_ =
                seconds_between(first->time, last->time) / static_cast<double>(last->number - first->number);
    }

    enum class Side : uint8_t { start, end };

    /// The first block at or after `time`.
    Position first_from(Timestamp time, Side side) const {
        const Position split = bisect(covered_.hull(), [&](Position from) {
            const auto block = first_in({from, no_end});
            return !block || block->time >= time;
        });
        const auto before = last_in({0, split});
        const auto after = first_in({split, no_end});
        if (before && after && run_of(*before) == run_of(*after)) return after->number;
        // What counts is whether the stored blocks on the inner side of the bound reach it.
        const bool by_after = after && (side == Side::start || !before);
        const Position estimate = by_after ? estimate_back(*after, time) : estimate_on(before.value(), time);
        return std::min(std::max(estimate, before ? before->number + 1 : 0), after ? after->number : no_end);
    }

  private:
    static double seconds_between(Timestamp from, Timestamp to) {
        return static_cast<double>(to.unix_seconds - from.unix_seconds);
    }

    /// Blocks come unevenly, so an estimate may be off by two, and by a share of the way from the last known time.
    static uint64_t doubt_over(uint64_t blocks) { return 2 + blocks / 32; }

    static void warn(Timestamp time, std::string_view side, Position edge) {
        log::warning("the store cannot tell the times of the blocks {} {}, so that block is taken as the bound at {}",
                     side, edge, to_iso(time));
    }

    Position estimate_back(DatedBlock known, Timestamp time) const {
        const Position edge = run_of(known).begin;
        const Position estimate =
            back_from(known.number, static_cast<uint64_t>(seconds_between(time, known.time) / seconds_a_block_));
        if (estimate >= edge) return known.number;
        if (edge - estimate > doubt_over(known.number - edge)) return estimate;
        warn(time, "before", edge);
        return edge;
    }

    Position estimate_on(DatedBlock known, Timestamp time) const {
        const Position edge = run_of(known).end;
        const Position estimate =
            known.number + static_cast<uint64_t>(std::ceil(seconds_between(known.time, time) / seconds_a_block_));
        if (estimate <= edge) return known.number + 1;
        if (estimate - edge > doubt_over(edge - known.number)) return estimate;
        warn(time, "after", edge - 1);
        return edge;
    }

    Range run_of(DatedBlock block) const {
        for (const Range run : covered_.ranges()) {
            if (run.contains(block.number)) return run;
        }
        return {block.number, block.number + 1};
    }

    std::optional<DatedBlock> find(Search search) const {
        search.range = search.range.clip(covered_.hull());
        search.limit = 1;
        const Rows rows = store_.search(times_, std::move(search)).rows;
        if (rows.count == 0) return std::nullopt;
        return DatedBlock{rows.columns.front().number<Position>(0), {rows.columns.back().number<int64_t>(0) / 1000}};
    }
    std::optional<DatedBlock> first_in(Range range) const { return find({.range = range}); }
    std::optional<DatedBlock> last_in(Range range) const { return find({.range = range, .descending = true}); }

    StoreReader& store_;
    Table times_;
    RangeSet covered_;
    /// Ethereum's, until two stored blocks tell better.
    double seconds_a_block_ = 12;
};

}  // namespace

Wanted with_positions(Wanted wanted, const Subject& subject) {
    if (!subject.has_positions()) return {};
    if (!wanted.since && !wanted.until) return wanted;
    if (subject.layer() == Layer::consensus) {
        const consensus::ChainSpec spec = stored_spec(subject.store).value();
        if (wanted.since) wanted.start = std::to_underlying(spec.first_slot_from(*wanted.since));
        if (wanted.until) wanted.end = std::to_underlying(spec.first_slot_from(*wanted.until));
    } else {
        const BlockClock clock(subject);
        if (wanted.since) wanted.start = clock.first_from(*wanted.since, BlockClock::Side::start);
        if (wanted.until) wanted.end = clock.first_from(*wanted.until, BlockClock::Side::end);
    }
    return wanted;
}

}  // namespace chainkeep::exporting
