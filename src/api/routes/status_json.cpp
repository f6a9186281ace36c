#include "api/routes/status_json.hpp"

#include "consensus/filters.hpp"
#include "execution/senders.hpp"

namespace chainkeep::api {
namespace {

JsonObject loader_json(const LoaderStatus& status, std::string_view store_flags) {
    const auto checkpoint_json = [](const Checkpoint& checkpoint) {
        return JsonObject()
            .add("start", checkpoint.start)
            .add("next", checkpoint.next)
            .add("next_raw", checkpoint.next_to_load)
            .add("finalized", checkpoint.finalized);
    };
    JsonObject json;
    json.add("name", status.report.loader->name).add("checkpoint", status.report.checkpoint.transform(checkpoint_json));
    for (const auto& [name, set] : named_sets(status.report)) json.add(name, set);
    return json.add("findings", status.findings | std::views::transform(std::bind_back(finding_json, store_flags)));
}

std::optional<JsonObject> newest_block(StoreReader& store, const std::vector<LoaderStatus>& loaders) {
    // That is `blocks`, or `events` in a store with none.
    const auto chain = std::ranges::find_if(
        loaders, [](const LoaderStatus& one) { return one.report.loader->is_chain() && !one.report.derived.empty(); });
    if (chain == loaders.end()) return std::nullopt;
    const Table& blocks = *chain->report.loader->derived.front();
    const Table times = blocks.select({blocks.columns[1].name});
    try {
        const Rows rows = store.search(times, {.descending = true, .limit = 1}).rows;
        if (rows.count == 0) return std::nullopt;
        return JsonObject()
            .add("position", rows.columns[0].number<Position>(0))
            .add("timestamp", to_iso({rows.columns[1].number<int64_t>(0) / 1000}));
    } catch (const Unreadable&) {
        // Status is what one turns to then.
        return std::nullopt;
    }
}

}  // namespace

std::vector<LoaderStatus> status_of(StoreReader& store, const Catalogue& catalogue, const Bounds& bounds) {
    // A layer of format 1 has no runs yet.
    const LayerReport report(store, catalogue, store.needs_upgrade() ? Records::chunks : Records::runs,
                             store.requests());
    std::vector<LoaderStatus> all;
    for (const Loader* loader : begun_loaders(store, catalogue))
        all.emplace_back(report.of(loader->name()), find_problems(store, catalogue, report, *loader, bounds));
    return all;
}

std::vector<std::pair<std::string_view, RangeSet>> named_sets(const LoaderReport& report) {
    RangeSet without_senders;
    RangeSet narrowed;
    for (const Run& run : report.runs) {
        if (run.completed(Stage::transform) && report.loader->is_chain() && !report.loader->is_sparse &&
            !execution::recovers_senders(run.scope.options))
            without_senders.add(run.range);
        if (run.scope.options.contains(consensus::Filters::option)) narrowed.add(run.range);
    }
    return {{"loaded", report.loaded},
            {"derived", report.derived},
            {"underived", report.underived()},
            {"claimed", report.claimed},
            {"pending", report.pending},
            {"without_raw", report.without_raw},
            {"without_senders", without_senders.clip(report.derived)},
            {"narrowed", narrowed}};
}

JsonObject finding_json(const Finding& finding, std::string_view store_flags) {
    const std::string command = finding.command(store_flags);
    return JsonObject()
        .add("layer", name_of(finding.layer))
        .add("loader", finding.loader.empty() ? std::nullopt : std::optional(finding.loader))
        .add("kind", name_of(finding.problem))
        .add("start", finding.range.begin)
        .add("end", finding.range.end)
        .add("cause", finding.cause)
        .add("fault", finding.is_fault())
        .add("command", command.empty() ? std::nullopt : std::optional(command));
}

JsonObject layer_json(StoreReader& store, const std::vector<LoaderStatus>& loaders, std::string_view store_flags) {
    const StoreInfo info = *store.info();
    return JsonObject()
        .add("network", info.network_name)
        .add("chunk_size", info.chunk_size)
        .add("newest", newest_block(store, loaders))
        .add("loaders", loaders | std::views::transform(std::bind_back(loader_json, store_flags)));
}

}  // namespace chainkeep::api
