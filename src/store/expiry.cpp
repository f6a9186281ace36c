#include "store/expiry.hpp"

namespace chainkeep {

void ExpiredChunks::apply_to(std::vector<Span>& spans) const {
    const auto is_among = [&](const Span& span) { return span.loader == loader && span.range.overlaps(range); };
    if (why == Clear::Why::expired) std::erase_if(spans, is_among);
    for (Span& span : spans) {
        if (is_among(span) && span.completed(Stage::load)) span.scope.raw = false;
    }
}

std::vector<ExpiredChunks> expired_chunks(const Bookkeeping& books, uint64_t chunk_size) {
    std::vector<ExpiredChunks> found;
    for (const Clear& step : books.cleared) {
        if (step.why == Clear::Why::stale) continue;
        RangeSet unlisted(step.range);
        for (const Bookkeeping::Window& window : books.windows) {
            if (window.loader == step.loader->name) unlisted.remove(window.range);
        }
        for (const Range range : unlisted.ranges())
            found.push_back({step.loader->name, step.why, range, step.loader->chunk_size(chunk_size)});
    }
    return found;
}

std::vector<Clear> expiry_steps(const Commit& commit) {
    std::vector<Clear> found;
    for (const CommitStep& step : commit.steps) {
        const auto* clear = std::get_if<Clear>(&step);
        if (clear != nullptr && clear->why != Clear::Why::stale) found.push_back(*clear);
    }
    return found;
}

}  // namespace chainkeep
