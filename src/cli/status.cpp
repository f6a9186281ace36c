#include <algorithm>

#include <fmt/ranges.h>

#include "cli/verbs.hpp"
#include "cli/workload.hpp"
#include "codec/json.hpp"
#include "engine/report.hpp"

namespace chainkeep::cli {
namespace {

/// The range sets of a report, under the names that both forms of output use.
std::vector<std::pair<std::string_view, RangeSet>> named_sets(const LoaderReport& report) {
    return {{"loaded", report.loaded},
            {"derived", report.derived},
            {"underived", report.underived()},
            {"claimed", report.claimed},
            {"pending", report.pending},
            {"without_raw", report.without_raw},
            {"without_senders", report.without_senders},
            {"narrowed", report.narrowed}};
}

std::string joined(const auto& items, auto&& to_text, std::string_view separator = ",") {
    std::vector<std::string> texts;
    texts.reserve(items.size());
    for (const auto& item : items) texts.push_back(to_text(item));
    return fmt::to_string(fmt::join(texts, separator));
}

void print_text(const LoaderReport& report) {
    const Layer layer = report.loader->layer;
    const auto line = [](std::string_view name, std::string_view text) { fmt::print("  {:<16} {}\n", name, text); };
    fmt::print("{}.{}\n", name_of(layer), report.loader->name);
    if (const auto& checkpoint = report.checkpoint) {
        const Range complete{checkpoint->start, checkpoint->next};
        line("complete", complete.empty() ? "nothing yet" : describe(layer, complete));
        if (checkpoint->finalized)
            line("finalized", describe(layer, {*checkpoint->finalized, *checkpoint->finalized + 1}));
    }
    for (const auto& [name, set] : named_sets(report)) {
        if (!set.empty()) line(name, joined(set.ranges(), [&](Range range) { return describe(layer, range); }, ", "));
    }
    for (const Setback& setback : report.setbacks) {
        line(name_of(setback.status),
             fmt::format("{} ({}): {}", describe(layer, setback.range), name_of(setback.stage), setback.cause));
    }
}

std::string range_members(Range range) {
    return fmt::format(R"("start":{},"end":{})", range.begin, range.end);
}

std::string to_json(const Checkpoint& checkpoint) {
    return fmt::format(R"({{"start":{},"next":{},"next_raw":{},"finalized":{}}})", checkpoint.start, checkpoint.next,
                       checkpoint.next_to_load, checkpoint.finalized ? std::to_string(*checkpoint.finalized) : "null");
}

std::string to_json(const LoaderReport& report) {
    std::string json = fmt::format(R"({{"name":{},"checkpoint":{})", json_string(report.loader->name),
                                   report.checkpoint ? to_json(*report.checkpoint) : "null");
    for (const auto& [name, set] : named_sets(report)) {
        json += fmt::format(R"(,"{}":[{}])", name,
                            joined(set.ranges(), [](Range range) { return "{" + range_members(range) + "}"; }));
    }
    const auto setback_json = [](const Setback& setback) {
        return fmt::format(R"({{{},"stage":"{}","status":"{}","cause":{}}})", range_members(setback.range),
                           name_of(setback.stage), name_of(setback.status), json_string(setback.cause));
    };
    return json + fmt::format(R"(,"setbacks":[{}]}})", joined(report.setbacks, setback_json));
}

}  // namespace

int status(const Options& options, const std::stop_token& stop) {
    const Stores stores(options, stop);
    bool fault = false;
    std::vector<std::string> members;
    for (Store* store : stores.existing()) {
        const StoreInfo info = *store->info();
        const auto reports = report(*store);
        fault = fault || std::ranges::any_of(reports, &LoaderReport::has_fault);
        members.push_back(fmt::format(R"("{}":{{"network":{},"chunk_size":{},"loaders":[{}]}})",
                                      name_of(store->layer()), json_string(info.network_name), info.chunk_size,
                                      joined(reports, [](const LoaderReport& one) { return to_json(one); })));
        if (options.json) continue;
        fmt::print("{} in {}\n", info.network_name, store->location());
        std::ranges::for_each(reports, print_text);
    }
    if (options.json) fmt::print("{{{}}}\n", fmt::join(members, ","));
    return fault ? 1 : 0;
}

}  // namespace chainkeep::cli
