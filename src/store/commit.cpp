#include "store/commit.hpp"

#include <algorithm>

namespace chainkeep {

Range Replace::written() const {
    Range hull = spans.empty() ? Range{} : spans.front().range;
    for (const Span& span : spans) hull = hull.hull(span.range);
    return hull;
}

const Replace* Commit::replacement() const {
    for (const CommitStep& step : steps) {
        if (const auto* replace = std::get_if<Replace>(&step)) return replace;
    }
    return nullptr;
}

std::vector<Span> completed_within(std::vector<Span> spans, Range range) {
    std::erase_if(spans,
                  [&](const Span& span) { return span.status != Status::completed || !span.range.overlaps(range); });
    std::ranges::sort(spans, {}, [](const Span& span) { return std::tuple(span.stage, span.range); });
    return spans;
}

}  // namespace chainkeep
