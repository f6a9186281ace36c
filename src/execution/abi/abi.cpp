#include "execution/abi/abi.hpp"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/log.hpp"
#include "codec/text.hpp"
#include "execution/abi/signature.hpp"

namespace chainkeep::execution::abi {
namespace {

/// Two events have the same logs if they have the same topic and index the same parameters.
std::string layout_key(const Event& event) {
    std::string key(as_text(event.topic()));
    for (const Parameter& parameter : event.parameters) key += parameter.indexed ? 'i' : 'd';
    return key;
}

bool has_bare_types(const Event& event) {
    return std::ranges::all_of(event.parameters, [](const Parameter& one) { return one.name.empty() && !one.indexed; });
}

std::vector<Event> events_that(const Abi& abi, auto&& match) {
    std::vector<Event> found;
    std::ranges::copy_if(abi.events, std::back_inserter(found), match);
    return found;
}

std::vector<Event> find_signature(const Abi& abi, std::string_view signature) {
    const Event event = parse_event(signature);
    if (!has_bare_types(event) || event.parameters.empty()) return {event};
    const Hash topic = event.topic();
    auto found = events_that(abi, [&](const Event& known) { return known.topic() == topic; });
    if (!found.empty()) return found;
    log::warning("{} marks no parameter as indexed, so logs that have such parameters will not decode", event.text());
    return {event};
}

[[noreturn]] void refuse_unknown(const Abi& abi, std::string_view name) {
    if (std::ranges::contains(abi.anonymous, name)) refuse_anonymous(name);
    if (abi.events.empty()) {
        throw UsageError(
            "the name '{}' does not give the event's parameters: add an ABI (a file, erc20, erc721 or erc1155), or "
            "write the "
            "whole signature, as in 'Transfer(address indexed from, address indexed to, uint256 value)'",
            excerpt(name));
    }
    std::set<std::string_view> names;
    for (const Event& event : abi.events) {
        if (to_lower(event.name) == to_lower(name))
            throw UsageError("the ABI has no event '{}', but it has {}", name, event.name);
        names.insert(event.name);
    }
    throw UsageError("the ABI has no event '{}'; it has {}", excerpt(name),
                     excerpt(fmt::to_string(fmt::join(names, ", "))));
}

}  // namespace

void Abi::merge(const Abi& other) {
    std::set<std::string> known;
    for (const Event& event : events) known.insert(layout_key(event));
    for (const Event& event : other.events) {
        if (known.insert(layout_key(event)).second) events.push_back(event);
    }
    anonymous.insert(anonymous.end(), other.anonymous.begin(), other.anonymous.end());
}

std::vector<Event> Abi::find(std::string_view wanted) const {
    if (wanted.contains('(')) return find_signature(*this, wanted);
    const std::string_view name = trim(wanted);
    auto found = events_that(*this, [&](const Event& event) { return event.name == name; });
    if (found.empty()) refuse_unknown(*this, name);
    return found;
}

std::vector<Event> Abi::select(const std::vector<std::string>& wanted) const {
    if (wanted.empty()) {
        for (const std::string& name : anonymous)
            log::info("leaving out the anonymous event {}: its logs have no topic to find them by", excerpt(name));
        if (events.empty()) throw UsageError("the ABI has no event that can be indexed");
        return events;
    }
    std::vector<Event> chosen;
    std::set<std::string> keys;
    for (const std::string& one : wanted) {
        for (Event& event : find(one)) {
            if (!keys.insert(layout_key(event)).second) throw UsageError("the event {} is chosen twice", event.text());
            chosen.push_back(std::move(event));
        }
    }
    std::ranges::stable_sort(chosen, {}, [&](const Event& event) { return std::ranges::find(events, event); });
    return chosen;
}

std::optional<Abi> built_in_abi(std::string_view name) {
    const std::string standard = to_lower(trim(name));
    if (standard == "erc20") {
        return read_abi(R"(
            Transfer(address indexed from, address indexed to, uint256 value)
            Approval(address indexed owner, address indexed spender, uint256 value))");
    }
    if (standard == "erc721") {
        return read_abi(R"(
            Transfer(address indexed from, address indexed to, uint256 indexed tokenId)
            Approval(address indexed owner, address indexed approved, uint256 indexed tokenId)
            ApprovalForAll(address indexed owner, address indexed operator, bool approved))");
    }
    if (standard == "erc1155") {
        return read_abi(R"(
            TransferSingle(address indexed operator, address indexed from, address indexed to, uint256 id, uint256 value)
            TransferBatch(address indexed operator, address indexed from, address indexed to, uint256[] ids,
                          uint256[] values)
            ApprovalForAll(address indexed owner, address indexed operator, bool approved)
            URI(string value, uint256 indexed id))");
    }
    return std::nullopt;
}

}  // namespace chainkeep::execution::abi
