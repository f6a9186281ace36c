#include <fmt/ranges.h>
#include <unistd.h>

#include "catalogue/loaders.hpp"
#include "cli/output/coverage_strip.hpp"
#include "cli/output/finding_output.hpp"
#include "cli/settings/selection.hpp"
#include "cli/stores.hpp"
#include "cli/verbs/verbs.hpp"
#include "execution/events/loader.hpp"

namespace chainkeep::cli {
namespace {

constexpr size_t strip_width = 56;

void print_report(const LoaderReport& report) {
    const Layer layer = report.loader->layer;
    const auto line = [](std::string_view name, std::string_view text) { fmt::print("  {:<16} {}\n", name, text); };
    fmt::print("{}.{}\n", name_of(layer), report.loader->name);
    if (const auto& checkpoint = report.checkpoint) {
        const Range complete{checkpoint->start, checkpoint->next};
        line("complete", complete.empty() ? "nothing yet" : describe(layer, complete));
        if (checkpoint->finalized)
            line("finalized", describe(layer, {*checkpoint->finalized, *checkpoint->finalized + 1}));
    }
    if (report.loader->is_sparse) {
        const auto tables = report.loader->derived | std::views::drop(execution::events_info().derived.size());
        line("tables", fmt::to_string(fmt::join(tables | std::views::transform(&Table::name), ", ")));
    }
    for (const auto& [name, set] : api::named_sets(report)) {
        const std::vector<Range> ranges = set.ranges();
        if (!set.empty())
            line(name,
                 fmt::to_string(fmt::join(ranges | std::views::transform(std::bind_front(describe, layer)), ", ")));
    }
}

void print_strips(const std::vector<api::LoaderStatus>& loaders) {
    RangeSet shown;
    for (const api::LoaderStatus& loader : loaders) {
        shown.add(loader.report.extent());
        for (const Finding& finding : loader.findings) shown.add(finding.range);
    }
    if (shown.empty()) return;
    const LoaderReport& blocks = loaders.front().report;
    const bool coloured = std::getenv("NO_COLOR") == nullptr;  // NOLINT(concurrency-mt-unsafe): nothing sets any by now
    const auto finalized = blocks.checkpoint ? blocks.checkpoint->finalized : std::nullopt;
    fmt::print("{}\n", describe(blocks.loader->layer, shown.hull()));
    for (const api::LoaderStatus& loader : loaders)
        fmt::print("{}  {}\n", coverage_strip(loader, shown.hull(), finalized, strip_width, coloured),
                   loader.report.loader->name);
    fmt::print("{}\n", strip_legend(coloured));
}

}  // namespace

int status(const Options& options, const std::stop_token& stop) {
    check_target(options);
    const Stores stores(options, stop);
    std::vector<Finding> findings;
    JsonObject json;
    for (Store* store : stores.existing()) {
        // A first run that was cut short may have left no network, and then nothing else either.
        const auto catalogue = stored_catalogue(*store);
        const auto loaders = catalogue ? api::status_of(*store, *catalogue, options.bounds(store->layer()))
                                       : std::vector<api::LoaderStatus>();
        for (const api::LoaderStatus& loader : loaders) findings.append_range(loader.findings);
        if (options.json) {
            json.add(name_of(store->layer()), api::layer_json(*store, loaders, store_flags_of(options)));
            continue;
        }
        fmt::print("{} in {}\n", store->info()->network_name, store->location());
        if (isatty(STDOUT_FILENO) != 0) print_strips(loaders);
        for (const api::LoaderStatus& loader : loaders) print_report(loader.report);
    }
    if (options.json) {
        fmt::print("{}\n", json.text());
    } else {
        print_findings(findings, options);
        print_conclusion(findings, options);
    }
    return count_faults(findings) > 0 ? 1 : 0;
}

}  // namespace chainkeep::cli
