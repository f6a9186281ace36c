#include "engine/report.hpp"

#include <algorithm>

#include "engine/catalog.hpp"

namespace chainkeep {
namespace {

void add_setback(std::vector<Setback>& setbacks, const Span& span) {
    Setback* last = setbacks.empty() ? nullptr : &setbacks.back();
    if (last != nullptr && last->range.end == span.range.begin && last->stage == span.stage &&
        last->status == span.status && last->cause == span.error) {
        last->range.end = span.range.end;
    } else {
        setbacks.push_back({span.range, span.stage, span.status, span.error});
    }
}

void add_span(LoaderReport& report, const Span& span) {
    if (span.status != Status::completed) {
        add_setback(report.setbacks, span);
    } else if (span.stage == Stage::load) {
        report.loaded.add(span.range);
        if (!span.scope.validators.empty()) report.narrowed.add(span.range);
        if (!span.scope.raw && report.loader->raw != nullptr) report.without_raw.add(span.range);
    } else if (span.loader_version == report.loader->version) {
        report.derived.add(span.range);
        if (!span.scope.senders && !report.loader->hash_column.empty()) report.without_senders.add(span.range);
    }
}

RangeSet pending_of(const LoaderReport& report) {
    if (!report.checkpoint || report.loaded.empty()) return {};
    RangeSet pending({report.checkpoint->start, report.loaded.back().end});
    pending.remove(report.loaded);
    pending.remove(report.claimed);
    for (const Setback& setback : report.setbacks) pending.remove(setback.range);
    return pending;
}

}  // namespace

RangeSet LoaderReport::underived() const {
    RangeSet ranges = loaded;
    ranges.remove(derived);
    return ranges;
}

bool LoaderReport::has_fault() const {
    return std::ranges::contains(setbacks, Status::failed, &Setback::status);
}

std::vector<LoaderReport> report(Store& store) {
    std::vector<LoaderReport> reports;
    for (const LoaderInfo* loader : loaders_of(store.layer())) {
        // Only blocks are listed before their first run.
        if (!store.checkpoint(loader->name) && loader->hash_column.empty()) continue;
        LoaderReport& one = reports.emplace_back(LoaderReport{
            .loader = loader, .checkpoint = store.checkpoint(loader->name), .claimed = store.claimed(loader->name)});
        store.visit_spans(loader->name, all_positions, [&](const Span& span) { add_span(one, span); });
        one.pending = pending_of(one);
    }
    return reports;
}

}  // namespace chainkeep
