#include "engine/plan/bounds.hpp"

namespace chainkeep {

void Bounds::resolve_times(Source& source, const RetryBudget& budget) {
    if (borrowed.start) {
        since = borrowed.source->time_of(*borrowed.start, budget);
        if (!since) throw GaveUp("the other layer has not reached its start, which is also this one's");
        borrowed.start.reset();
    }
    // Its last position is what counts, as the one after it may not exist yet.
    const auto last_time = borrowed.end ? borrowed.source->time_of(*borrowed.end - 1, budget) : std::nullopt;
    if (const auto last = last_time ? source.first_from(*last_time, budget) : std::nullopt) {
        end = *last + (source.time_of(*last, budget) == last_time ? 1 : 0);
        borrowed.end.reset();
    }
    for (auto [time, position] : {std::pair(&since, &start), std::pair(&until, &end)}) {
        if (!*time) continue;
        *position = source.first_from(**time, budget);
        if (*position) time->reset();
    }
}

Position Bounds::safe_end(const ChainView& view) const {
    if (finalized_only && view.awaits_finality()) return 0;
    if (finalized_only && !view.finalized)
        throw Error("the node reports no finalized block; use --confirmations in place of --finalized-only");
    const Position confirmed = std::min(view.end(), back_from(view.head.position + 1, confirmations));
    return finalized_only ? std::min(confirmed, view.settled_end()) : confirmed;
}

ChainView await_finality(Source& source, ChainView view, const RetryBudget& budget) {
    for (Retry tries(budget, 1); view.awaits_finality(); view = source.survey(budget)) {
        tries.after_failure(fmt::format(
            "the node has no finalized block yet ({}); an end, or --follow, stores blocks that are not finalized",
            view.why_not_finalized));
    }
    return view;
}

}  // namespace chainkeep
