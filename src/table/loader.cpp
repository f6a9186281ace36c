#include "table/loader.hpp"

#include <algorithm>

namespace chainkeep {

LoaderKind LoaderInfo::kind() const {
    if (!hash_column.empty()) return LoaderKind::chain;
    return raw != nullptr ? LoaderKind::fetched : LoaderKind::derived;
}

bool LoaderInfo::links(const Edges& first, const Edges& next) const {
    return first.last == next.parent && (carries_on == nullptr || carries_on(first, next));
}

Tables LoaderInfo::tables() const {
    Tables all = derived;
    for (const Table* table : {raw, raw_parts}) {
        if (table != nullptr) all.push_back(table);
    }
    return all;
}

const Table& LoaderInfo::table(std::string_view table_name) const {
    return **std::ranges::find(derived, table_name, &Table::name);
}

uint64_t Loader::piece_size(const LoaderOptions& /*options*/, uint64_t chunk_size) const {
    return std::max(unit(), chunk_size / unit() * unit());
}

Range Loader::units_of(Range range) const {
    range = range.clip(supported());
    return range.empty() ? Range{} : cells_over(range, unit());
}

bool Loader::reads(const LoaderInfo& other) const {
    return std::ranges::contains(info().inputs, other.name);
}

Range Loader::units_within(Range known, uint64_t distance) const {
    const Position end = back_from(known.end, distance);
    return {cell_of(known.begin + unit() - 1, unit()).begin, end == 0 ? 0 : cell_of(end - 1, unit()).end};
}

RangeSet Loader::with_inputs(const Coverage& coverage, std::string_view chain) const {
    RangeSet found(all_positions);
    for (const std::string_view input : info().inputs) {
        RangeSet with_input;
        for (const Range run : coverage.completed(input, input_stage()).ranges())
            with_input.add(units_within(run, input == chain ? reach() : unit() - 1));
        found = found.clip(with_input);
    }
    return found;
}

Range Loader::needs(const LoaderInfo& input, Range range) const {
    const Range units = units_of(range);
    return input.is_chain() && !units.empty() ? inputs_of(units, {}) : units;
}

Range Loader::inputs_of(Range units, const Coverage& /*coverage*/) const {
    return {units.begin, std::min(no_end, std::max(units.end, last_input_of(units) + 1))};
}

Range Loader::depending_on(Range changed, const Coverage& /*coverage*/) const {
    return {cell_of(back_from(changed.begin, reach()) + unit() - 1, unit()).begin,
            std::min(no_end, cell_of(changed.end - 1, unit()).end)};
}

bool Loader::covers(const LoaderOptions& stored, const LoaderOptions& wanted) const {
    return std::ranges::includes(stored, wanted);
}

LoaderOptions Loader::unite(LoaderOptions one, const LoaderOptions& other) const {
    one.insert(other.begin(), other.end());
    return one;
}

std::optional<std::string> Loader::describe_gap(Range /*gap*/, const LoaderOptions& /*options*/) const {
    return fmt::format("these {}s were never loaded", unit_of(info().layer));
}

bool asks_other_layer(const Loader& loader) {
    const auto* fetched = loader.as<FetchedLoader>();
    return fetched != nullptr && fetched->replies().from_other_layer;
}

std::unique_ptr<Record> ChainLoader::decode(std::string_view /*reply*/) const {
    throw BadData("a block of the {} layer is not whole in one reply", name_of(info().layer));
}

}  // namespace chainkeep
