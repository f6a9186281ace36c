#include "cli/settings/validator_list.hpp"

#include <ranges>

#include <fmt/ranges.h>

#include "base/error.hpp"
#include "cli/settings/text_file.hpp"
#include "cli/settings/validator_file.hpp"
#include "codec/hex.hpp"
#include "codec/text.hpp"

namespace chainkeep::cli {
namespace {

constexpr std::string_view separators = " \t\r,;\"'[]";
/// More would be a slip, and would make each request megabytes long.
constexpr uint64_t most_validators = 10'000'000;

void add_word(ValidatorList& list, const std::string& word) {
    if (word.starts_with("0x") && word.size() == 2 + 2 * sizeof(Address))
        return list.addresses.push_back(from_hex<20>(word));
    if (word.starts_with("0x") || word.size() == 2 * sizeof(consensus::BlsPubkey)) {
        list.pubkeys.push_back(from_hex<48>(word.starts_with("0x") ? word : "0x" + word));
        return;
    }
    const size_t dash = word.find('-');
    const uint64_t first = parse_uint64(std::string_view(word).substr(0, dash));
    const uint64_t last = dash == std::string::npos ? first : parse_uint64(std::string_view(word).substr(dash + 1));
    if (last < first || last >= no_end || last - first >= most_validators) throw BadData("not a range of validators");
    list.indexes.add({first, last + 1});
}

}  // namespace

void ValidatorList::add(std::string_view text, std::string_view source) {
    size_t number = 0;
    for (const auto& piece : std::views::split(text, '\n')) {
        ++number;
        std::string_view line(piece);
        line = line.substr(0, line.find('#'));
        for (size_t start = 0; (start = line.find_first_not_of(separators, start)) != std::string_view::npos;) {
            const std::string_view word = line.substr(start, line.find_first_of(separators, start) - start);
            start += word.size();
            try {
                add_word(*this, to_lower(word));
            } catch (const BadData&) {
                throw UsageError(
                    "'{}'{} is no validator index, range such as 10-19, key of 96 hex digits or withdrawal address",
                    excerpt(word), source.empty() ? "" : fmt::format(" on line {} of {}", number, source));
            }
        }
    }
    if (indexes.size() > most_validators)
        throw UsageError("{} names more than {} validators", source.empty() ? "it" : source, most_validators);
}

void ValidatorList::add_argument(const std::string& argument) {
    arguments.push_back(argument);
    if (to_lower(trim(argument)) == "all") return void(all = true);
    const bool is_file = argument.starts_with('@');
    is_file ? add_validator_file(read_text_file(argument.substr(1)), argument.substr(1), *this) : add(argument, "");
    // No filter would mean every validator, which is the opposite of what was meant.
    if (empty()) throw UsageError("{} names no validator", is_file ? argument.substr(1) : "it");
}

std::string ValidatorList::text() const {
    if (all) return "all";
    std::vector<std::string> words;
    for (const Range range : indexes.ranges())
        words.push_back(range.size() == 1 ? std::to_string(range.begin)
                                          : fmt::format("{}-{}", range.begin, range.end - 1));
    for (const auto& pubkey : pubkeys) words.push_back(to_hex(pubkey));
    for (const Address& address : addresses) words.push_back(to_hex(address));
    return fmt::to_string(fmt::join(words, ","));
}

consensus::ValidatorFilter ValidatorList::filter() const {
    return {all || empty() ? std::nullopt : std::optional(indexes)};
}

}  // namespace chainkeep::cli
