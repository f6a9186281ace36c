#include "cli/output/status_output.hpp"

#include <fmt/ranges.h>

#include "api/routes/status_json.hpp"
#include "cli/output/coverage_strip.hpp"
#include "cli/output/quantities.hpp"
#include "execution/events/loader.hpp"

namespace chainkeep::cli {
namespace {

constexpr size_t strip_width = 56;
constexpr size_t most_ranges_shown = 3;
constexpr std::string_view unknown = "unknown";

using LoaderLine = std::array<std::string, 6>;

std::string age_of(Timestamp time, Timestamp now) {
    return rough_duration(std::max<int64_t>(now.unix_seconds - time.unix_seconds, 0));
}

std::string ranges_text(Layer layer, const RangeSet& set) {
    const std::vector<Range> ranges = set.ranges();
    const auto shown = ranges | std::views::take(most_ranges_shown);
    const size_t more = back_from(ranges.size(), most_ranges_shown);
    return fmt::format("{}{}", fmt::join(shown | std::views::transform(std::bind_front(describe, layer)), ", "),
                       more > 0 ? fmt::format(" and {} more", more) : "");
}

LoaderLine loader_line(const api::LoaderStatus& loader, Timestamp now) {
    const LoaderInfo& info = *loader.report.loader;
    const auto percent = loader.tally.percent_done();
    LoaderLine line{fmt::format("{}.{}", name_of(info.layer), info.name),
                    percent ? fmt::format("{}%", *percent) : "-",
                    "nothing yet",
                    "-",
                    "-",
                    loader.size_bytes ? size_text(*loader.size_bytes) : std::string(unknown)};
    if (loader.report.derived.empty()) return line;
    line[2] = describe(info.layer, loader.report.derived.hull());
    const auto date = [](std::optional<Timestamp> time) { return time ? to_date(*time) : std::string(unknown); };
    line[3] = fmt::format("{} to {}", date(loader.first_time), date(loader.last_time));
    line[4] = loader.last_time ? age_of(*loader.last_time, now) : std::string(unknown);
    return line;
}

std::string table_text(const api::LayerStatus& layer, Timestamp now) {
    std::vector<LoaderLine> lines{{"loader", "done", "range", "dates", "lag", "size"}};
    lines.append_range(layer.loaders | std::views::transform(std::bind_back(loader_line, now)));
    const auto width = [&](size_t column) {
        return std::ranges::max(lines |
                                std::views::transform([&](const LoaderLine& line) { return line.at(column).size(); }));
    };
    std::string text;
    for (const auto& [name, done, range, dates, lag, size] : lines) {
        text += fmt::format("{:<{}}  {:>{}}  {:<{}}  {:<{}}  {:>{}}  {:>{}}\n", name, width(0), done, width(1), range,
                            width(2), dates, width(3), lag, width(4), size, width(5));
    }
    return text;
}

/// What is worth saying of a loader beside its line.
std::vector<std::string> remarks_on(const api::LoaderStatus& loader) {
    const LoaderInfo& info = *loader.report.loader;
    std::vector<std::string> remarks;
    const auto add = [&](std::string_view what, const RangeSet& set) {
        if (!set.empty()) remarks.push_back(fmt::format("{}: {}", what, ranges_text(info.layer, set)));
    };
    const std::map<std::string_view, RangeSet> sets{std::from_range, api::named_sets(loader.report)};
    RangeSet never_raw = loader.report.without_raw;
    never_raw.remove(loader.raw_expired);
    add("expired", loader.tally.expired);
    add("left out", loader.tally.left_out);
    add("not linked to a node's chain yet", loader.report.unlinked);
    add("replies expired", loader.raw_expired);
    add("without replies", never_raw);
    add("without senders", sets.at("without_senders"));
    if (!sets.at("narrowed").empty()) remarks.emplace_back("only some validators");
    if (info.is_sparse) {
        const auto tables = info.derived | std::views::drop(execution::events_info().derived.size());
        remarks.push_back(fmt::format("tables: {}", fmt::join(tables | std::views::transform(&Table::name), ", ")));
    }
    return remarks;
}

/// Loaders of which the same is to be said share a line.
std::string remarks_text(const api::LayerStatus& layer) {
    std::map<std::string, std::vector<std::string_view>> loaders_by_remark;
    for (const api::LoaderStatus& loader : layer.loaders) {
        for (const std::string& remark : remarks_on(loader))
            loaders_by_remark[remark].push_back(loader.report.loader->name);
    }
    std::string text;
    for (const auto& [remark, names] : loaders_by_remark) {
        text += names.size() == layer.loaders.size() ? fmt::format("  {}\n", remark)
                                                     : fmt::format("  {} (in {})\n", remark, fmt::join(names, ", "));
    }
    return text;
}

std::optional<Position> finalized_of(const api::LayerStatus& layer) {
    if (layer.loaders.empty()) return std::nullopt;
    return layer.loaders.front().report.checkpoint.and_then([](const Checkpoint& of) { return of.finalized; });
}

}  // namespace

std::string layer_text(const api::LayerStatus& layer, std::string_view location, Timestamp now) {
    const std::string_view unit = unit_of(layer.layer);
    std::string heading = fmt::format("{} in {}", layer.info.network_name, location);
    if (const auto finalized = finalized_of(layer)) heading += fmt::format(", finalized at {} {}", unit, *finalized);
    if (const auto behind = layer.behind())
        heading += fmt::format(", {} {}{} behind the node", *behind, unit, behind == 1U ? "" : "s");
    return fmt::format("{}\n{}{}", heading, layer.loaders.empty() ? "" : table_text(layer, now), remarks_text(layer));
}

std::string strips_text(const api::LayerStatus& layer, bool coloured) {
    RangeSet shown;
    for (const api::LoaderStatus& loader : layer.loaders) shown.add(loader.tally.due());
    if (shown.empty()) return "";
    std::string text = fmt::format("\n{}\n", describe(layer.layer, shown.hull()));
    for (const api::LoaderStatus& loader : layer.loaders) {
        text += fmt::format("{}  {}\n",
                            coverage_strip(loader.tally, shown.hull(), finalized_of(layer), strip_width, coloured),
                            loader.report.loader->name);
    }
    return fmt::format("{}{}\n\n", text, strip_legend(coloured));
}

std::string verdict_text(const Verdict& verdict, Timestamp now) {
    std::string text = verdict.title();
    if (verdict.since) text += fmt::format(" since {} ({} ago)", to_iso(*verdict.since), age_of(*verdict.since, now));
    return verdict.detail.empty() ? text : fmt::format("{}: {}", text, verdict.detail);
}

}  // namespace chainkeep::cli
