#include "cli/settings/spelling.hpp"

#include <algorithm>

#include "codec/text.hpp"

namespace chainkeep::cli {
namespace {

/// Whether so many letters, each added, left out, changed or swapped with the next, make one word of the other.
bool is_within(std::string_view one, std::string_view other, size_t slips) {
    const auto same = static_cast<size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
    one.remove_prefix(same);
    other.remove_prefix(same);
    if (one.empty() || other.empty()) return one.size() + other.size() <= slips;
    if (slips-- == 0) return false;
    const bool is_swap = one.size() > 1 && other.size() > 1 && one[0] == other[1] && one[1] == other[0];
    return is_within(one.substr(1), other, slips) || is_within(one, other.substr(1), slips) ||
           is_within(one.substr(is_swap ? 2 : 1), other.substr(is_swap ? 2 : 1), slips);
}

}  // namespace

std::optional<std::string> nearest_word(std::string_view typed, const std::vector<std::string>& words) {
    constexpr size_t short_word = 6;
    const std::string lower = to_lower(typed);
    const size_t most_slips = typed.size() <= short_word ? 1 : 2;
    for (size_t slips = 0; slips <= most_slips; ++slips) {
        const auto near = std::ranges::find_if(
            words, [&](const std::string& word) { return word != typed && is_within(lower, word, slips); });
        if (near != words.end()) return *near;
    }
    return std::nullopt;
}

}  // namespace chainkeep::cli
