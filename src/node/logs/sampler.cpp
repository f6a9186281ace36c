#include "node/logs/sampler.hpp"

namespace chainkeep {
namespace {

/// This many samples are spread evenly over a run's range, so a fault that spans a quarter of it is always met.
constexpr uint64_t even_samples = 4;
/// They are no closer than this, so that a run over a few new blocks stays cheap.
constexpr uint64_t least_stride = 16;
/// A sample takes two to four calls.
constexpr size_t calls_a_sample = 100;
constexpr uint64_t usual_search = 4;

Range longest_silence(Range range, const execution::LogsByBlock& found) {
    Range longest;
    for (const Position number : found | std::views::keys) {
        if (number - range.begin > longest.size()) longest = {range.begin, number};
        range.begin = number + 1;
    }
    return range.size() > longest.size() ? range : longest;
}

/// Goes back from `start`. Where `within` cuts that short, the rest of `length` is spent on the blocks after `start`.
Sampler::Search search_from(Position start, uint64_t length, Range within) {
    const Position first = std::max(within.begin, back_from(start + 1, length));
    auto search = std::views::iota(first, std::min(first + length, within.end)) | std::ranges::to<Sampler::Search>();
    std::ranges::reverse(std::span(search).first(start + 1 - first));
    return search;
}

}  // namespace

Position Sampler::any_of(Range range) {
    return std::uniform_int_distribution<Position>(range.begin, range.end - 1)(random_);
}

uint64_t Sampler::Density::search_length() const {
    constexpr uint64_t shortest = 24;
    constexpr uint64_t longest = 400;
    if (with_logs == 0) return blocks > 10 * longest ? shortest : longest / 3;
    const uint64_t mean_gap = blocks / with_logs;
    // Where even wanted logs are so rare, no search that we can afford would meet one.
    return mean_gap > longest ? shortest : std::clamp(4 * mean_gap, shortest, longest);
}

std::optional<Range> Sampler::suspect_silence(const Answers& answers, Density& density) {
    const Range silence = longest_silence(answers.range, answers.found);
    const auto expected = static_cast<double>(silence.size() * density.with_logs) /
                          static_cast<double>(density.blocks - silence.size() + 1);
    if (expected < density.surprise) return std::nullopt;
    density.surprise *= 1.5;
    return silence;
}

std::vector<Sampler::Search> Sampler::choose(const Answers& answers) {
    const std::scoped_lock lock(mutex_);
    const Range range = answers.range;
    Density& density = densities_[answers.subject];
    density.blocks += range.size();
    density.with_logs += answers.found.size();

    std::vector<Search> chosen;
    const uint64_t length = density.search_length();
    const uint64_t stride = std::max(least_stride, answers.whole.size() / even_samples);
    const auto sample_at = [&](Position at) {
        // A short silence between two wanted logs is as it should be, and is not worth a long search.
        const auto next = answers.found.upper_bound(at);
        const bool is_usual = next != answers.found.begin() && next != answers.found.end() &&
                              next->first - std::prev(next)->first < length;
        chosen.push_back(search_from(at, is_usual ? usual_search : length, range));
    };
    for (Position at = range.begin + (stride + offset_ % stride - range.begin % stride) % stride; at < range.end;
         at += stride)
        sample_at(at);
    if (chosen.empty() && answers.searched_in_vain > 0 && answers.searched_in_vain < length)
        chosen.push_back(search_from(range.begin, length - answers.searched_in_vain, range));
    if (const auto silence = suspect_silence(answers, density))
        chosen.push_back(search_from(any_of({silence->begin + silence->size() / 2, silence->end}), length, *silence));
    if (answers.insists && chosen.empty()) sample_at(any_of(range));
    const Range last_silence{answers.found.empty() ? range.begin : answers.found.rbegin()->first + 1, range.end};
    if (answers.is_newest && !last_silence.empty()) chosen.push_back(search_from(range.end - 1, length, last_silence));

    calls_since_sample_ += answers.calls;
    if (chosen.empty() && calls_since_sample_ >= calls_a_sample) {
        takes_one_with_logs_ = !takes_one_with_logs_;
        const Position any = any_of(range);
        const auto with_logs = takes_one_with_logs_ ? answers.found.lower_bound(any) : answers.found.end();
        chosen.push_back({with_logs != answers.found.end() ? with_logs->first : any});
    }
    if (!chosen.empty()) calls_since_sample_ = 0;
    return chosen;
}

}  // namespace chainkeep
