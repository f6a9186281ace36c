#include "engine/filters.hpp"

#include <ranges>

#include "codec/hash.hpp"

namespace chainkeep {
namespace {

constexpr std::string_view setting_prefix = "validator_filter_";

/// As in `1-5,9-9`.
std::string to_text(const RangeSet& indexes) {
    std::string text;
    for (const Range range : indexes.ranges())
        text += fmt::format("{}{}-{}", text.empty() ? "" : ",", range.begin, range.end - 1);
    return text;
}

RangeSet from_text(std::string_view text) {
    RangeSet indexes;
    for (const auto& piece : std::views::split(text, ',')) {
        const std::string_view range(piece);
        const size_t dash = range.find('-');
        indexes.add({parse_uint64(range.substr(0, dash)), parse_uint64(range.substr(dash + 1)) + 1});
    }
    return indexes;
}

}  // namespace

Filters::Filters(Store& store) : store_(store) {
    load();
}

void Filters::load() {
    const auto settings = store_.settings();
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, value] : settings) {
        if (name.starts_with(setting_prefix)) known_.try_emplace(name.substr(setting_prefix.size()), from_text(value));
    }
}

std::string Filters::id_of(const consensus::ValidatorFilter& filter) {
    if (!filter.indexes) return "";
    const std::string text = to_text(*filter.indexes);
    std::string id = to_hex(sha256(as_bytes(text))).substr(2, 16);
    if (const std::scoped_lock lock(mutex_); known_.contains(id)) return id;
    store_.add_settings({{std::string(setting_prefix) + id, text}});
    load();
    return id;
}

const consensus::ValidatorFilter& Filters::of(const std::string& id) {
    if (const std::scoped_lock lock(mutex_); known_.contains(id)) return known_.at(id);
    // Another process has added it since we started.
    load();
    const std::scoped_lock lock(mutex_);
    if (!known_.contains(id)) throw Error("store_info lacks the validator filter {}", id);
    return known_.at(id);
}

bool Filters::covers(const std::string& id, const std::string& other) {
    if (id.empty() || id == other) return true;
    const std::scoped_lock lock(mutex_);
    if (other.empty() || !known_.contains(id) || !known_.contains(other)) return false;
    RangeSet left_out = *known_.at(other).indexes;
    left_out.remove(*known_.at(id).indexes);
    return left_out.empty();
}

std::string Filters::unite(const std::string& id, const std::string& other) {
    if (id.empty() || other.empty()) return "";
    consensus::ValidatorFilter both = of(id);
    both.indexes->add(*of(other).indexes);
    return id_of(both);
}

std::string Filters::all_given() {
    RangeSet all;
    {
        const std::scoped_lock lock(mutex_);
        for (const auto& [id, filter] : known_) all.add(filter.indexes.value_or(RangeSet()));
    }
    return all.empty() ? "" : id_of({all});
}

}  // namespace chainkeep
