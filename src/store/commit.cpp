#include "store/commit.hpp"

#include <algorithm>

namespace chainkeep {

Range Replace::written() const {
    Range hull = spans.empty() ? Range{} : spans.front().range;
    for (const Span& span : spans) hull = hull.hull(span.range);
    return hull;
}

Tables Clear::tables() const {
    Tables tables = loader->tables();
    if (why == Why::raw_expired) std::erase_if(tables, [&](const Table* table) { return !loader->is_raw(table); });
    return tables;
}

void record(const Ask& ask, Coverage& coverage) {
    const std::string_view loader = ask.loader;
    const RangeSet tried = coverage.where(loader, [](const Run& /*any*/) { return true; });
    RangeSet known = tried;
    known.add(coverage.planned(loader, Status::pending));
    known.add(coverage.unwanted(loader));
    RangeSet left_out = ask.skipped;
    if (!known.empty()) {
        left_out.add({known.hull().end, ask.range.begin});
        left_out.add({ask.range.end, known.hull().begin});
    }
    left_out.remove(known);
    coverage.plan(loader, left_out, Status::left_out);

    if (ask.revives != Ask::Revives::nothing) {
        coverage.unplan(loader, ask.range, Status::left_out);
        coverage.unplan(loader, ask.range, Status::expired);
    }
    if (ask.revives == Ask::Revives::rows_and_raw) coverage.unplan(loader, ask.range, Status::raw_expired);
    RangeSet pending(ask.range.clip({0, ask.sure_end}));
    pending.remove(tried);
    pending.remove(coverage.unwanted(loader));
    coverage.plan(loader, pending, Status::pending);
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
