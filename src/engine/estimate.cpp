#include "engine/estimate.hpp"

#include "engine/run/runner.hpp"
#include "net/traffic.hpp"

namespace chainkeep {
namespace {

/// No loader is sampled for longer than this, once it has one piece.
constexpr double longest_sampling_seconds = 30;
/// A piece whose inputs are longer than this costs too much for a sample.
constexpr uint64_t most_input_positions = 256;

/// How many pieces a loader's sample has, and how long each is.
struct Design {
    uint64_t pieces = 0;
    uint64_t length = 0;
};

Design design_for(const Loader& loader, uint64_t positions) {
    if (const auto* chain = loader.as<ChainLoader>(); chain != nullptr && loader.info().is_sparse) {
        // One call covers thousands of blocks, so a short piece would say nothing.
        const uint64_t length = std::clamp<uint64_t>(positions / 40, 500, 20'000);
        return chain->sequential_from() != no_end ? Design{1, 4 * length} : Design{4, length};
    }
    const uint64_t period = std::max(loader.unit(), loader.longest_silence());
    return period > 1 ? Design{2, period} : Design{16, 8};
}

Position nth_of(const RangeSet& ranges, uint64_t index) {
    for (const Range range : ranges.ranges()) {
        if (index < range.size()) return range.begin + index;
        index -= range.size();
    }
    return ranges.back().end;
}

/// One from the middle of each equal part of `ranges`, in an order of which any start is spread out too.
std::vector<Range> pieces_of(const Loader& loader, const RangeSet& ranges) {
    const auto [count, length] = design_for(loader, ranges.size());
    if (ranges.size() <= count * length) return ranges.ranges();
    std::vector<Range> pieces;
    constexpr uint64_t stride = 7;
    for (uint64_t turn = 0; turn < count; ++turn) {
        const uint64_t middle = ranges.size() * (2 * (turn * stride % count) + 1) / (2 * count);
        const Position begin = cell_of(nth_of(ranges, count > 1 ? middle - length / 2 : 0), loader.unit()).begin;
        if (const RangeSet piece = ranges.clip({begin, begin + length}); !piece.empty())
            pieces.push_back(piece.front());
    }
    return pieces;
}

class Sampler {
  public:
    Sampler(Indexer& scratch, RetryBudget budget) : indexer_(scratch), budget_(std::move(budget)) {}

    struct Cost {
        traffic::Totals traffic;
        double seconds = 0;
        uint64_t jobs = 0;
        RangeSet stored;
    };

    /// False if they are too many.
    bool fill_inputs(const Loader& loader, Range piece) {
        return std::ranges::all_of(loader.info().inputs, [&](std::string_view name) {
            const Loader& input = *indexer_.catalogue.find(name);
            const Range needed = loader.needs(input.info(), piece);
            if (needed.size() > most_input_positions || !fill_inputs(input, needed)) return false;
            Cost uncounted;
            fill(input, needed, uncounted);
            return true;
        });
    }

    void fill(const Loader& loader, Range piece, Cost& cost) {
        Runner runner(indexer_, Goal(indexer_, loader, indexer_.source->view().settled_end()));
        const traffic::Totals before = traffic::totals();
        const double started = steady_seconds();
        while (auto job = runner.plan(piece)) {
            // As in the middle of a run, where the next job vouches for this one's end.
            job->part_of = {job->range.begin, job->range.end + 1};
            piece.begin = runner.run(*job, budget_);
            cost.stored.add({job->range.begin, piece.begin});
            ++cost.jobs;
        }
        const traffic::Totals spent = traffic::totals() - before;
        cost.traffic.calls += spent.calls;
        cost.traffic.bytes += spent.bytes;
        cost.seconds += steady_seconds() - started;
    }

  private:
    Indexer& indexer_;
    RetryBudget budget_;
};

/// The calls with which any job checks its node: for a chain, the headers at its ends too.
double calls_a_job(const Loader& loader) {
    return loader.info().is_chain() ? 2 : 1;
}

}  // namespace

Estimate estimate(Indexer& scratch, const Loader& loader, const RangeSet& ranges, const RetryBudget& budget) {
    Sampler sampler(scratch, budget);
    Sampler::Cost cost;
    for (const Range piece : pieces_of(loader, ranges)) {
        if (cost.seconds < longest_sampling_seconds && sampler.fill_inputs(loader, piece))
            sampler.fill(loader, piece, cost);
    }
    if (cost.stored.empty()) return {};
    const auto real = [](uint64_t count) { return static_cast<double>(count); };
    const double scale = real(ranges.size()) / real(cost.stored.size());
    const uint64_t piece_size =
        loader.piece_size(loader.options_at(Stage::load, scratch.scope.options), scratch.store.chunk_size());
    const double jobs = loader.info().is_sparse ? scratch.workers : std::ceil(real(ranges.size()) / real(piece_size));
    const double overhead = std::min(calls_a_job(loader), real(cost.traffic.calls) / real(cost.jobs));
    return {.sample = cost.stored,
            .scale = scale,
            .calls = (real(cost.traffic.calls) - overhead * real(cost.jobs)) * scale + overhead * jobs,
            .download_bytes = real(cost.traffic.bytes) * scale,
            .seconds = cost.seconds * scale / std::min<double>(scratch.workers, jobs)};
}

}  // namespace chainkeep
