#include "engine/estimate.hpp"

#include "engine/run/backfill.hpp"
#include "net/traffic.hpp"

namespace chainkeep {
namespace {

/// After this long, no further piece of a loader is begun.
constexpr double longest_sampling_seconds = 30;
/// A piece whose inputs are longer than this costs too much for a sample.
constexpr uint64_t most_input_positions = 256;

double real(uint64_t count) {
    return static_cast<double>(count);
}

/// What some jobs have taken, and have stored.
struct Cost {
    void add(const Cost& more) {
        calls += more.calls;
        bytes += more.bytes;
        seconds += more.seconds;
        jobs += more.jobs;
        stored.add(more.stored);
    }

    double calls = 0;
    double bytes = 0;
    double seconds = 0;
    double jobs = 0;
    RangeSet stored;
};

Cost measure(const std::function<void(Cost&)>& work) {
    const traffic::Totals before = traffic::totals();
    const double started = steady_seconds();
    Cost cost;
    work(cost);
    const traffic::Totals spent = traffic::totals() - before;
    cost.add({real(spent.calls), real(spent.bytes), steady_seconds() - started});
    return cost;
}

class Sampling {
  public:
    Sampling(Indexer& scratch, const Loader& loader, const RangeSet& ranges, RetryBudget budget)
        : indexer_(scratch), loader_(loader), ranges_(ranges), budget_(std::move(budget)) {}

    Estimate run() {
        constexpr uint64_t shortest_sampled_scan = 4000;
        if (loader_.info().is_sparse)
            return ranges_.size() < shortest_sampled_scan ? by_doing_it() : by_growing_pieces();
        const uint64_t period = std::max(loader_.unit(), loader_.longest_silence());
        const uint64_t length = period > 1 ? period : 8;
        return by_even_pieces(std::clamp<uint64_t>(ranges_.size() / length, 1, period > 1 ? 2 : 16), length);
    }

  private:
    Estimate by_doing_it() {
        const Cost cost = measure([&](Cost& /*jobs*/) {
            Runner runner(indexer_, goal_for(loader_));
            Progress uncounted;

            backfill(runner, ranges_, {workers(), uncounted, nullptr, is_sequential()}, budget_);
        });
        return {ranges_, 1, cost.calls, cost.bytes, cost.seconds};
    }

    /// One piece from the middle of each equal part, in an order of which any start is spread out too.
    Estimate by_even_pieces(uint64_t count, uint64_t length) {
        constexpr uint64_t stride = 23;
        std::vector<Range> pieces;
        for (uint64_t turn = 0; turn < count; ++turn) {
            const Range piece = piece_in_part(turn * stride % count, count, length);

            if (fill_inputs(loader_, piece)) pieces.push_back(piece);
        }
        const Cost cost = fill_together(pieces);
        if (cost.stored.empty()) return {};
        const uint64_t piece_size = loader_.piece_size(goal_for(loader_).scope.options, indexer_.store.chunk_size());
        // Each job asks its node to confirm its chain, and one of blocks also asks for the header after them.
        const double calls_a_job = std::min(loader_.info().is_chain() ? 2.0 : 1.0, cost.calls / cost.jobs);
        return scaled(cost, calls_a_job, std::ceil(real(ranges_.size()) / real(piece_size)));
    }

    /// One call may cover a block or a million, so the pieces grow until they take several.
    Estimate by_growing_pieces() {
        constexpr uint64_t parts = 12;
        constexpr double enough_calls = 8;
        constexpr double enough_bytes = 16 << 20;
        // A run also holds a few blocks against their receipts, and widens its calls step by step.
        constexpr double calls_for_checks = 20;
        constexpr uint64_t stride = 5;
        uint64_t turn = 0;
        Position next_in_order = ranges_.front().begin;
        const auto next_piece = [&](uint64_t length) {
            if (!is_sequential()) return piece_in_part(turn++ * stride % parts, parts, length);
            next_in_order += length;
            return ranges_.hull().clip({next_in_order - length, next_in_order});
        };
        const auto take = [&](uint64_t length) { return fill_together({next_piece(length)}); };
        // An average piece ends halfway through a call, and this one at its start.
        const double calls_a_job = take(1).calls - 0.5;
        uint64_t length = 100;
        for (size_t tries = 0; tries < parts - 4 && 3 * length <= ranges_.size() / parts; ++tries, length *= 3) {
            const Cost cost = take(length);
            // The first pieces also pay for finding how wide a call may be.
            if ((tries > 1 && cost.calls >= calls_a_job + enough_calls) || cost.bytes >= enough_bytes) break;
        }
        const Cost cost = fill_together({next_piece(length), next_piece(length), next_piece(length)});
        if (cost.stored.empty()) return {};
        Estimate found = scaled(cost, std::min(calls_a_job, cost.calls / cost.jobs), workers());
        found.calls += calls_for_checks;
        return found;
    }

    Estimate scaled(const Cost& cost, double calls_a_job, double jobs) const {
        const double scale = real(ranges_.size()) / real(cost.stored.size());
        return {.sample = cost.stored,
                .scale = scale,
                .calls = (cost.calls - calls_a_job * cost.jobs) * scale + calls_a_job * jobs,
                .download_bytes = cost.bytes * scale,
                .seconds = cost.seconds * scale};
    }

    bool is_sequential() const { return indexer_.chain().sequential_from() != no_end; }
    uint32_t workers() const { return is_sequential() ? 1 : indexer_.workers; }
    Goal goal_for(const Loader& loader) const { return {indexer_, loader, indexer_.source->view().settled_end()}; }

    Range piece_in_part(uint64_t part, uint64_t parts, uint64_t length) const {
        uint64_t index = back_from(ranges_.size() * (2 * part + 1) / (2 * parts), length / 2);
        for (const Range range : ranges_.ranges()) {
            const Position begin = cell_of(range.begin + index, loader_.unit()).begin;
            if (index < range.size()) return range.clip({begin, begin + length});
            index -= range.size();
        }
        return {};
    }

    /// False if they are too many.
    bool fill_inputs(const Loader& loader, Range piece) {
        return std::ranges::all_of(loader.info().inputs, [&](std::string_view name) {
            const Loader& input = *indexer_.catalogue.find(name);
            const Range needed = loader.needs(input.info(), piece);
            if (needed.size() > most_input_positions || !fill_inputs(input, needed)) return false;
            fill(input, needed, budget_);
            return true;
        });
    }

    /// With the run's own workers, so that the time says what they gain.
    Cost fill_together(const std::vector<Range>& pieces) {
        const double deadline = steady_seconds() + longest_sampling_seconds;
        return measure([&](Cost& cost) {
            std::mutex mutex;
            std::atomic<size_t> next = 0;
            const Task task = [&](const std::stop_token& group) {
                for (size_t i = next++; i < pieces.size() && steady_seconds() < deadline; i = next++) {
                    const Cost one = fill(loader_, pieces[i], {budget_.retry_seconds, group});
                    const std::scoped_lock lock(mutex);
                    cost.add(one);
                }
            };
            run_together(std::vector(workers(), task), budget_.stop);
        });
    }

    /// Counts only the jobs, and what they have stored.
    Cost fill(const Loader& loader, Range piece, const RetryBudget& budget) {
        Cost cost;
        Runner runner(indexer_, goal_for(loader));
        while (auto job = runner.plan(piece)) {
            // As in the middle of a long run, which leaves the checks at a run's end to other jobs.
            job->part_of = {job->range.begin, no_end};
            try {
                piece.begin = runner.run(*job, budget);
                cost.add({.jobs = 1, .stored = RangeSet({job->range.begin, piece.begin})});
            } catch (const StaleBasis&) {
                continue;
            }
        }
        return cost;
    }

    Indexer& indexer_;
    const Loader& loader_;
    const RangeSet& ranges_;
    RetryBudget budget_;
};

}  // namespace

Estimate estimate(Indexer& scratch, const Loader& loader, const RangeSet& ranges, const RetryBudget& budget) {
    return Sampling(scratch, loader, ranges, budget).run();
}

}  // namespace chainkeep
