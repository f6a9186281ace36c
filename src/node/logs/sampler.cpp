#include "node/logs/sampler.hpp"

namespace chainkeep {
namespace {

/// This many samples are spread evenly over a run's range, so a fault that spans a quarter of it is always met.
constexpr uint64_t even_samples = 4;
/// They are no closer than this, so that a run over a few new blocks stays cheap.
constexpr uint64_t least_stride = 16;
/// A sample takes two to four calls.
constexpr size_t calls_a_sample = 100;
/// How far the samples that matter most look for a block with any log.
constexpr uint64_t longest_search = 24;

Range longest_silence(Range range, const execution::LogsByBlock& found) {
    Range longest;
    for (const Position number : found | std::views::keys) {
        if (number - range.begin > longest.size()) longest = {range.begin, number};
        range.begin = number + 1;
    }
    return range.size() > longest.size() ? range : longest;
}

}  // namespace

Position Sampler::any_of(Range range) {
    return std::uniform_int_distribution<Position>(range.begin, range.end - 1)(random_);
}

std::optional<Range> Sampler::suspect_silence(const Answers& answers) {
    Density& density = densities_[answers.subject];
    const Range silence = longest_silence(answers.range, answers.found);
    density.blocks += answers.range.size();
    density.with_logs += answers.found.size();
    const auto expected = static_cast<double>(silence.size() * density.with_logs) /
                          static_cast<double>(density.blocks - silence.size() + 1);
    if (expected < density.surprise) return std::nullopt;
    density.surprise *= 1.5;
    return silence;
}

std::vector<Range> Sampler::choose(const Answers& answers) {
    const std::scoped_lock lock(mutex_);
    const Range range = answers.range;
    std::vector<Range> chosen;
    const auto search_from = [&](Position first, Range within) {
        chosen.push_back(within.clip({first, first + longest_search}));
    };

    const uint64_t stride = std::max(least_stride, answers.whole.size() / even_samples);
    for (Position at = range.begin + (stride + offset_ % stride - range.begin % stride) % stride; at < range.end;
         at += stride)
        search_from(at, range);
    if (const auto silence = suspect_silence(answers))
        search_from(any_of({silence->begin, silence->begin + silence->size() / 2 + 1}), *silence);

    calls_since_sample_ += answers.calls;
    if (chosen.empty() && (answers.insists || calls_since_sample_ >= calls_a_sample)) {
        takes_one_with_logs_ = !takes_one_with_logs_;
        const Position any = any_of(range);
        const auto with_logs = takes_one_with_logs_ ? answers.found.lower_bound(any) : answers.found.end();
        const Position at = with_logs != answers.found.end() ? with_logs->first : any;
        chosen.push_back({at, at + 1});
    }
    if (!chosen.empty()) calls_since_sample_ = 0;
    return chosen;
}

}  // namespace chainkeep
