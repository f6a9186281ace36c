#include "consensus/filters.hpp"

#include <ranges>

#include "codec/hash.hpp"

namespace chainkeep::consensus {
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

Filters::Filters(Read read, Keep keep) : read_(std::move(read)), keep_(std::move(keep)) {
    load();
}

void Filters::load() {
    const auto settings = read_();
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, value] : settings) {
        if (name.starts_with(setting_prefix)) known_.try_emplace(name.substr(setting_prefix.size()), from_text(value));
    }
}

std::string Filters::id_of(const ValidatorFilter& filter) {
    if (!filter.indexes) return "";
    const std::string text = to_text(*filter.indexes);
    std::string id = to_hex(sha256(as_bytes(text))).substr(2, 16);
    if (const std::scoped_lock lock(mutex_); known_.contains(id)) return id;
    if (keep_) keep_({std::string(setting_prefix) + id, text});
    const std::scoped_lock lock(mutex_);
    known_.try_emplace(id, filter);
    return id;
}

void Filters::add_all(Filters& other) {
    const std::scoped_lock lock(other.mutex_);
    for (const auto& [id, filter] : other.known_) id_of(filter);
}

const ValidatorFilter& Filters::of(const std::string& id) {
    if (const std::scoped_lock lock(mutex_); known_.contains(id)) return known_.at(id);
    // Another process has added it since we started.
    load();
    const std::scoped_lock lock(mutex_);
    if (!known_.contains(id)) throw Error("store_info lacks the validator filter {}", id);
    return known_.at(id);
}

bool Filters::covers(const std::string& id, const std::string& other) {
    if (id.empty() || id == other) return true;
    if (other.empty()) return false;
    RangeSet left_out = *of(other).indexes;
    left_out.remove(*of(id).indexes);
    return left_out.empty();
}

std::string Filters::unite(const std::string& id, const std::string& other) {
    if (id.empty() || other.empty()) return "";
    ValidatorFilter both = of(id);
    both.indexes->add(*of(other).indexes);
    return id_of(both);
}

void Filters::note_idle(uint64_t index, Position slot) {
    const std::scoped_lock lock(mutex_);
    idle_until_[index] = slot;
}

Position Filters::first_duty_added(const std::string& id, const std::string& other) {
    if (id.empty() || other.empty()) return id.empty() ? no_end : 0;
    RangeSet added = *of(other).indexes;
    added.remove(*of(id).indexes);
    const std::scoped_lock lock(mutex_);
    Position first = no_end;
    for (const Range range : added.ranges()) {
        for (uint64_t index = range.begin; index < range.end && first > 0; ++index)
            first = std::min(first, idle_until_.contains(index) ? idle_until_.at(index) : 0);
    }
    return first;
}

std::string Filters::all_given() {
    RangeSet all;
    {
        const std::scoped_lock lock(mutex_);
        for (const auto& [id, filter] : known_) all.add(filter.indexes.value_or(RangeSet()));
    }
    return all.empty() ? "" : id_of({all});
}

}  // namespace chainkeep::consensus
