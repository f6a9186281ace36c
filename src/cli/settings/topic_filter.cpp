#include "cli/settings/topic_filter.hpp"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "codec/hash.hpp"
#include "codec/hex.hpp"
#include "codec/number.hpp"
#include "codec/text.hpp"
#include "execution/abi/decoder.hpp"
#include "execution/abi/values.hpp"

namespace chainkeep::cli {
namespace {

namespace abi = execution::abi;
using abi::Kind;
using execution::Contract;

/// Each goes into every request for logs.
constexpr size_t most_values = 1000;

Hash integer_topic(const abi::Parameter& parameter, std::string_view text) {
    const bool has_minus = text.starts_with('-');
    text.remove_prefix(has_minus ? 1 : 0);
    if (text == "0x") throw BadData("it has no digits");
    const Uint256 magnitude = text.starts_with("0x") ? Uint256::from_hex(text) : Uint256::from_decimal(text);
    const Hash word = (has_minus ? magnitude.negated() : magnitude).big_endian;
    const bool reads_as_negative = parameter.kind == Kind::signed_integer && word[0] >= 0x80;
    if (reads_as_negative != (has_minus && magnitude != Uint256()) ||
        !abi::ValueChecker::check_word(abi::layout_of(parameter), word.data()).empty())
        throw BadData("it is out of range");
    return word;
}

/// A value as a log's topic holds it.
Hash topic_of(const abi::Parameter& parameter, const ArgumentFilter::Value& value) {
    const std::string text = to_lower(trim(value.text));
    if (parameter.kind == Kind::unsigned_integer || parameter.kind == Kind::signed_integer)
        return integer_topic(parameter, text);
    if (parameter.kind == Kind::boolean) {
        if (text != "true" && text != "false") throw BadData("expected true or false");
        return Uint256::of(text == "true" ? 1 : 0).big_endian;
    }
    if (!value.quoted) throw BadData("it needs quotes");
    Hash word{};
    Arena arena;
    switch (parameter.kind) {
        case Kind::address: return Uint256::from_big_endian(parse_address(value.text)).big_endian;
        case Kind::string: return keccak256(as_bytes(value.text));
        case Kind::bytes: return keccak256(read_hex(text, arena));
        case Kind::fixed_bytes: read_hex(text, std::span(word).first(parameter.size)); return word;
        default:
            if (text.size() != 2 + 2 * word.size()) throw BadData("give its hash, as 0x and 64 digits");
            return from_hex(text);
    }
}

std::vector<Hash> topics_of(const abi::Parameter& parameter, const ArgumentFilter& filter) {
    std::set<Hash> topics;
    for (const ArgumentFilter::Value& value : filter.values) {
        try {
            topics.insert(topic_of(parameter, value));
        } catch (const BadData& error) {
            throw UsageError("'{}' is no {}: {}", excerpt(value.text), parameter.type(), error.what());
        }
    }
    return {topics.begin(), topics.end()};
}

/// Says whether the event indexes the filter's argument.
bool narrow(Contract::WantedEvent& wanted, const ArgumentFilter& filter) {
    const std::span parameters(wanted.event.parameters);
    const auto position = find_parameter(wanted.event, filter.argument);
    if (!position || !parameters[*position].indexed) return false;
    auto& topics = wanted.topics.at(std::ranges::count(parameters.first(*position), true, &abi::Parameter::indexed));
    if (!topics.empty()) throw UsageError("another key names the same argument of {}", wanted.event.name);
    topics = topics_of(parameters[*position], filter);
    return true;
}

[[noreturn]] void refuse_unused(const std::vector<Contract::WantedEvent>& events) {
    std::set<std::string> names;
    for (const Contract::WantedEvent& wanted : events) {
        for (const abi::Parameter& parameter : wanted.event.parameters) {
            if (parameter.indexed && !parameter.name.empty()) names.insert(parameter.name);
        }
    }
    throw UsageError("no chosen event has an indexed argument of this name{}",
                     names.empty() ? "" : excerpt(fmt::format("; they have {}", fmt::join(names, ", "))));
}

}  // namespace

std::optional<size_t> find_parameter(const abi::Event& event, const std::string& name) {
    if (name.empty()) return std::nullopt;
    const auto named = std::ranges::find(event.parameters, name, &abi::Parameter::name);
    if (named != event.parameters.end()) return named - event.parameters.begin();
    const abi::Decoder decoder(event, {});
    // An argument such as `blockNumber` gets the prefix only in a table, where its plain name is taken.
    for (const std::string prefix : {"", "arg_"}) {
        for (size_t i = 0; i < event.parameters.size(); ++i) {
            if (name == prefix + decoder.column_of(i).name) return i;
        }
    }
    return std::nullopt;
}

void apply_where(const std::vector<ArgumentFilter>& where, std::vector<Contract::WantedEvent>& events) {
    size_t values = 0;
    for (const ArgumentFilter& filter : where) {
        values += filter.values.size();
        if (values > most_values) throw UsageError("it has over {} values", most_values);
        reading(excerpt(filter.argument), [&] {
            bool is_used = false;
            for (Contract::WantedEvent& wanted : events) is_used |= narrow(wanted, filter);
            if (!is_used) refuse_unused(events);
        });
    }
}

}  // namespace chainkeep::cli
