#include "engine/repair/report.hpp"

#include <algorithm>

#include "engine/catalog.hpp"
#include "engine/network.hpp"
#include "execution/loader.hpp"

namespace chainkeep {
namespace {

void add_failed_range(std::vector<FailedRange>& failed_ranges, const Span& span) {
    FailedRange* last = failed_ranges.empty() ? nullptr : &failed_ranges.back();
    if (last != nullptr && last->range.end == span.range.begin && last->stage == span.stage &&
        last->status == span.status && last->cause == span.error) {
        last->range.end = span.range.end;
    } else {
        failed_ranges.push_back({span.range, span.stage, span.status, span.error});
    }
}

void add_span(LoaderReport& report, const Span& span) {
    if (span.status != Status::completed) {
        add_failed_range(report.failed_ranges, span);
    } else if (span.stage == Stage::load) {
        report.loaded.add(span.range);
        if (!span.scope.validators.empty()) report.narrowed.add(span.range);
        if (!span.scope.raw && report.loader->raw != nullptr) report.without_raw.add(span.range);
    } else if (span.loader_version == report.loader->version) {
        report.derived.add(span.range);
        if (!span.scope.senders && report.loader->is_chain()) report.without_senders.add(span.range);
    } else {
        report.outdated.add(span.range);
    }
}

/// The version of the execution layer's blocks depends on the chain.
const LoaderInfo* versioned_for(Store& store, const LoaderInfo* loader) {
    const auto chain = loader == &execution::blocks_info() ? stored_chain(store) : std::nullopt;
    return chain ? &execution::blocks_info(*chain) : loader;
}

RangeSet pending_of(const LoaderReport& report) {
    RangeSet pending(report.extent());
    pending.remove(report.loaded);
    pending.remove(report.claimed);
    for (const FailedRange& failed : report.failed_ranges) pending.remove(failed.range);
    return pending;
}

}  // namespace

RangeSet LoaderReport::underived() const {
    RangeSet ranges = loaded;
    ranges.remove(derived);
    return ranges;
}

Range LoaderReport::extent() const {
    RangeSet known = loaded;
    known.add(derived);
    if (checkpoint) known.add({checkpoint->start, checkpoint->next_to_load});
    if (known.empty()) return {};
    return {checkpoint ? checkpoint->start : known.front().begin, known.back().end};
}

LoaderReport report(Store& store, const LoaderInfo& loader, const Requests& requests) {
    // In this order, what is committed meanwhile is seen as claimed or as done, and never as a gap.
    LoaderReport made{.loader = versioned_for(store, &loader), .checkpoint = store.checkpoint(loader.name)};
    Claims claims = store.claims(loader.name);
    store.visit_spans(loader.name, all_positions, [&](const Span& span) { add_span(made, span); });
    made.claimed = std::move(claims.live);
    // A reorg claims all that is to come.
    made.expired = std::move(claims.expired);
    if (made.expired.hull().end == no_end) made.expired.remove(made.expired.back());
    if (const auto asked = requests.find(loader.name); asked != requests.end()) made.requested = asked->second;
    made.pending = pending_of(made);
    return made;
}

std::vector<const LoaderInfo*> begun_loaders(Store& store) {
    const auto checkpoints = store.checkpoints();
    auto loaders = loaders_of(store.layer());
    std::erase_if(loaders, [&](const LoaderInfo* loader) {
        return !loader->is_chain() && !checkpoint_of(loader->name, checkpoints);
    });
    return loaders;
}

}  // namespace chainkeep
