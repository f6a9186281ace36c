#include "api/routes/status_json.hpp"

#include "api/routes/json_schema.hpp"
#include "consensus/filters.hpp"
#include "execution/senders.hpp"

namespace chainkeep::api {
namespace {

constexpr std::array<std::pair<std::string_view, RangeSet Tally::*>, 7> tally_members{{
    {"done", &Tally::done},
    {"in_progress", &Tally::in_progress},
    {"missing", &Tally::missing},
    {"failed", &Tally::failed},
    {"unavailable", &Tally::unavailable},
    {"left_out", &Tally::left_out},
    {"expired", &Tally::expired},
}};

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
    JsonObject coverage;
    for (const auto& [name, member] : tally_members) coverage.add(name, status.tally.*member);
    return json.add("raw_expired", status.raw_expired)
        .add("coverage", coverage)
        .add("percent", status.tally.percent_done())
        .add("first_time", status.first_time.transform(to_iso))
        .add("last_time", status.last_time.transform(to_iso))
        .add("size_bytes", status.size_bytes)
        .add("findings", status.findings | std::views::transform(std::bind_back(finding_json, store_flags)));
}

JsonObject loader_schema() {
    using namespace schema;
    const JsonObject number = of_type("integer");
    const JsonObject text = of_type("string");
    const JsonObject finding = object_of({{"layer", text},
                                          {"loader", or_null(text)},
                                          {"kind", text},
                                          {"start", number},
                                          {"end", number},
                                          {"cause", text},
                                          {"fault", of_type("boolean")},
                                          {"command", or_null(text)}});
    Members coverage;
    coverage.reserve(tally_members.size());
    for (const auto& [name, member] : tally_members) coverage.emplace_back(name, list_of(range()));
    Members loader{{"name", text},
                   {"checkpoint",
                    or_null(object_of(
                        {{"start", number}, {"next", number}, {"next_raw", number}, {"finalized", or_null(number)}}))},
                   {"raw_expired", list_of(range())},
                   {"coverage", object_of(coverage)},
                   {"percent", or_null(of_type("number"))},
                   {"first_time", or_null(text)},
                   {"last_time", or_null(text)},
                   {"size_bytes", or_null(number)},
                   {"findings", list_of(finding)}};
    for (const auto& [name, set] : named_sets({})) loader.emplace_back(name, list_of(range()));
    return object_of(loader);
}

}  // namespace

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
            {"unlinked", report.unlinked},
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

JsonObject layer_json(const LayerStatus& layer, std::string_view store_flags) {
    const auto newest_json = [](DatedPosition newest) {
        return JsonObject().add("position", newest.position).add("timestamp", to_iso(newest.time));
    };
    return JsonObject()
        .add("network", layer.info.network_name)
        .add("chunk_size", layer.info.chunk_size)
        .add("newest", layer.newest.transform(newest_json))
        .add("unreadable", layer.unreadable)
        .add("head", layer.head)
        .add("behind", layer.behind())
        .add("size_bytes", layer.size_bytes())
        .add("loaders", layer.loaders | std::views::transform(std::bind_back(loader_json, store_flags)));
}

JsonObject verdict_json(const Verdict& verdict) {
    const auto progress_json = [](const Headway& headway) {
        return JsonObject()
            .add("done", headway.done)
            .add("total", headway.total)
            .add("percent", percent_of(headway.done, headway.total))
            .add("seconds_left", headway.seconds_left);
    };
    return JsonObject()
        .add("state", name_of(verdict.state))
        .add("title", verdict.title())
        .add("detail", verdict.detail.empty() ? std::nullopt : std::optional(verdict.detail))
        .add("ok", verdict.is_ok())
        .add("since", verdict.since.transform(to_iso))
        .add("stalled", verdict.is_stalled)
        .add("faults", verdict.faults)
        .add("progress", verdict.headway.transform(progress_json));
}

JsonObject layer_schema() {
    using namespace schema;
    const JsonObject number = of_type("integer");
    const JsonObject text = of_type("string");
    return object_of({{"network", text},
                      {"chunk_size", number},
                      {"newest", or_null(object_of({{"position", number}, {"timestamp", text}}))},
                      {"unreadable", or_null(text)},
                      {"head", or_null(number)},
                      {"behind", or_null(number)},
                      {"size_bytes", or_null(number)},
                      {"loaders", list_of(loader_schema())}});
}

JsonObject verdict_schema() {
    using namespace schema;
    const JsonObject number = of_type("integer");
    const JsonObject text = of_type("string");
    const JsonObject progress = object_of(
        {{"done", number}, {"total", number}, {"percent", of_type("number")}, {"seconds_left", or_null(number)}});
    return object_of({{"state", text},
                      {"title", text},
                      {"detail", or_null(text)},
                      {"ok", of_type("boolean")},
                      {"since", or_null(text)},
                      {"stalled", of_type("boolean")},
                      {"faults", number},
                      {"progress", or_null(progress)}});
}

}  // namespace chainkeep::api
