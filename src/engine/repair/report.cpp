#include "engine/repair/report.hpp"

namespace chainkeep {
namespace {

void take_out_outgrown(LoaderReport& report, const Loader& loader, const Run& run) {
    const RangeSet outgrown = loader.outgrown(run);
    if (outgrown.empty()) return;
    report.derived.remove(outgrown);
    if (run.stage == Stage::load) report.loaded.remove(outgrown);
    (run.stage == Stage::load ? report.outgrown : report.outdated).add(outgrown);
    if (auto& checkpoint = report.checkpoint)
        checkpoint->next = std::max(checkpoint->start, std::min(checkpoint->next, outgrown.front().begin));
}

void add_runs(LoaderReport& report, const Loader& loader) {
    RangeSet undone;
    for (const Run& run : report.runs) {
        if (run.status != Status::completed) {
            undone.add(run.range);
        } else if (run.stage == Stage::load) {
            report.loaded.add(run.range);
            if (!run.scope.raw && report.loader->raw != nullptr) report.without_raw.add(run.range);
        } else {
            (run.loader_version == report.loader->version ? report.derived : report.outdated).add(run.range);
        }
    }
    for (const Run& run : report.runs) {
        if (run.status == Status::completed) take_out_outgrown(report, loader, run);
    }
    report.outdated.remove(report.outgrown);
    report.pending.add(report.extent());
    for (const RangeSet* accounted : {&report.loaded, &report.claimed, &report.left_out, &report.below_floor, &undone})
        report.pending.remove(*accounted);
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
    known.add(outgrown);
    if (loader->is_chain()) known.add(asked);
    if (checkpoint) known.add({checkpoint->start, checkpoint->next_to_load});
    if (known.empty()) return {};
    return {checkpoint ? checkpoint->start : known.front().begin, known.back().end};
}

LayerReport::LayerReport(StoreReader& store, const Catalogue& catalogue, Records records, const Requests& requests) {
    // In this order, what is committed meanwhile is seen as claimed or as done, and never as a gap.
    const auto checkpoints = store.checkpoints();
    for (const Loader* loader : catalogue.loaders()) {
        LoaderReport& report = loaders[loader->name()] = {&loader->info(), checkpoint_of(loader->name(), checkpoints)};
        if (!report.checkpoint && !loader->info().is_chain()) continue;
        Claims claims = store.claims(loader->name());
        report.claimed = std::move(claims.live);
        report.expired = std::move(claims.expired);
    }
    coverage = records == Records::chunks ? store.recount() : store.coverage();
    for (auto& [name, report] : loaders) {
        report.runs = coverage.runs(name);
        report.left_out = coverage.planned(name, Status::left_out);
        report.unlinked = coverage.unlinked(name);
        report.below_floor = coverage.planned(name, Status::expired);
        report.asked = coverage.planned(name, Status::pending);
        if (const auto asked = requests.find(name); asked != requests.end()) report.requested = asked->second;
        add_runs(report, *catalogue.find(name));
    }
}

std::vector<const Loader*> begun_loaders(StoreReader& store, const Catalogue& catalogue) {
    const auto checkpoints = store.checkpoints();
    auto loaders = catalogue.loaders() | std::ranges::to<std::vector>();
    std::erase_if(loaders, [&](const Loader* loader) { return !checkpoint_of(loader->name(), checkpoints); });
    if (std::ranges::none_of(loaders, [](const Loader* loader) { return loader->info().is_chain(); }))
        loaders.insert(loaders.begin(), &catalogue.chain());
    return loaders;
}

}  // namespace chainkeep
