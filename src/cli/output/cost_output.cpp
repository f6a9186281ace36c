#include "cli/output/cost_output.hpp"

#include "cli/output/quantities.hpp"
#include "codec/json_writer.hpp"
#include "net/traffic.hpp"

namespace chainkeep::cli {
namespace {

constexpr std::array figures{
    std::pair("calls", &LoaderCost::calls), std::pair("download_bytes", &LoaderCost::download_bytes),
    std::pair("disk_bytes", &LoaderCost::disk_bytes), std::pair("seconds", &LoaderCost::seconds)};

uint64_t whole(double figure) {
    return static_cast<uint64_t>(std::llround(figure));
}

JsonObject cost_json(const LoaderCost& cost) {
    JsonObject json;
    json.add("layer", name_of(cost.loader->layer)).add("name", cost.loader->name).add("positions", cost.positions);
    for (const auto& [name, figure] : figures) json.add(name, (cost.*figure).transform(whole));
    return json;
}

void print_row(std::string_view name, std::string_view due, const std::array<std::string, 4>& cells) {
    fmt::print("{:<34} {:>16} {:>10}\n", name, due, fmt::join(cells, " "));
}

std::array<std::string, 4> cells_of(const LoaderCost& cost) {
    const auto size = [](std::optional<double> bytes) { return bytes ? size_text(whole(*bytes)) : "unknown"; };
    return {cost.calls ? std::to_string(whole(*cost.calls)) : "unknown", size(cost.download_bytes),
            size(cost.disk_bytes), cost.seconds ? duration_text(*cost.seconds) : "unknown"};
}

}  // namespace

LoaderCost total_of(const std::vector<LoaderCost>& costs) {
    LoaderCost total;
    for (const auto& [name, figure] : figures) {
        total.*figure = 0;
        for (const LoaderCost& cost : costs) *(total.*figure) += (cost.*figure).value_or(0);
    }
    return total;
}

void print_costs(const std::vector<LoaderCost>& costs, std::optional<uint64_t> free_bytes, const Options& options) {
    const uint64_t spent = traffic::totals().calls;
    if (options.json) {
        const JsonObject json = JsonObject()
                                    .add("loaders", costs | std::views::transform(cost_json))
                                    .add("free_bytes", free_bytes)
                                    .add("sample_calls", spent);
        return fmt::print("{}\n", json.text());
    }
    print_row("loader", "to fetch", {"calls", "download", "disk", "duration"});
    for (const LoaderCost& cost : costs) {
        print_row(fmt::format("{}.{}", name_of(cost.loader->layer), cost.loader->name),
                  fmt::format("{} {}s", cost.positions, unit_of(cost.loader->layer)), cells_of(cost));
    }
    const LoaderCost total = total_of(costs);
    if (costs.size() > 1) print_row("total", "", cells_of(total));
    if (free_bytes) {
        fmt::print("The store has {} free{}.\n", size_text(*free_bytes),
                   whole(*total.disk_bytes) > *free_bytes ? ", which is not enough" : "");
    } else {
        fmt::print("The store cannot tell its free space.\n");
    }
    if (options.follow) fmt::print("Following the head is not counted. For a day of it, try --since 1d.\n");
    fmt::print("These are estimates from a sample of {} calls. Nothing was written.\n", spent);
}

}  // namespace chainkeep::cli
