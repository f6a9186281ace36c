#include "cli/imports/imports.hpp"

namespace chainkeep::cli {
namespace {

std::string listed(Layer layer, const RangeSet& set) {
    constexpr size_t most_listed = 5;
    const std::vector<Range> ranges = set.ranges();
    const auto first = ranges | std::views::take(most_listed) |
                       std::views::transform([&](Range range) { return describe(layer, range); });
    return fmt::format(
        "{}{}", fmt::join(first, ", "),
        ranges.size() > most_listed ? fmt::format(" and {} more ranges", ranges.size() - most_listed) : "");
}

}  // namespace

void check_source_network(StoreReader& store, const Network& source) {
    const auto held = store.info();
    if (!held || held->network_id == source.id) return;
    throw Error("the store at {} holds {} ({}), and the source {} ({}); choose another --store", store.location(),
                held->network_name, held->network_id, source.name, source.id);
}

bool print_imported(const std::vector<Imported>& results) {
    for (const auto& [loader, offered, holes] : results) {
        fmt::print("{}: {} of {} are in the store{}\n", loader->name, offered.size() - holes.size(),
                   listed(loader->layer, offered),
                   holes.empty() ? "" : "; left for sync: " + listed(loader->layer, holes));
    }
    return std::ranges::all_of(results, [](const Imported& one) { return one.holes.empty(); });
}

}  // namespace chainkeep::cli
