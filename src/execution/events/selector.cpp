#include "execution/events/selector.hpp"

#include <algorithm>

#include "codec/hash.hpp"
#include "codec/hex.hpp"

namespace chainkeep::execution {
namespace {

/// go-ethereum takes no more in one filter.
constexpr size_t addresses_a_filter = 1000;
/// Past this, it is cheaper to ask for any contract's logs, and drop the others.
constexpr size_t most_addresses_asked = 5 * addresses_a_filter;

bool lets_pass(const auto& values, const auto& value) {
    return values.empty() || std::ranges::binary_search(values, value);
}

/// The three bits of section 4.4.1 of the Yellow Paper.
bool bloom_has(const FixedBytes<256>& bloom, ByteView entry) {
    const Hash hash = keccak256(entry);
    return std::ranges::all_of(std::array{0, 2, 4}, [&](int i) {
        const unsigned bit = (hash.at(i) << 8 | hash.at(i + 1)) & 2047;
        return (bloom.at(255 - bit / 8) >> bit % 8 & 1) != 0;
    });
}

std::string json_list(const auto& values) {
    if (values.empty()) return "null";
    return fmt::format(
        R"(["{}"])", fmt::join(values | std::views::transform([](ByteView value) { return to_hex(value); }), R"(",")"));
}

template <class Value>
void unite(std::vector<Value>& values, const std::vector<Value>& more) {
    std::vector<Value> both;
    std::ranges::set_union(values, more, std::back_inserter(both));
    values = std::move(both);
}

/// Takes from `wanted` what `had` selects. False if nothing is left.
bool narrow(Selector& wanted, const Selector& had) {
    if (had.topic != wanted.topic || !covers(had.topics, wanted.topics)) return true;
    // Only a fetch marks a log as a child's.
    if (!wanted.emitters.children_of.empty()) return had.emitters != wanted.emitters || had.lineage != wanted.lineage;
    if (had.emitters.is_any()) return false;
    if (wanted.emitters.is_any()) return true;
    std::erase_if(wanted.emitters.addresses,
                  [&](const Address& address) { return std::ranges::binary_search(had.emitters.addresses, address); });
    return !wanted.emitters.addresses.empty();
}

}  // namespace

bool Emitters::include(const EventLog& log) const {
    return children_of.empty() ? lets_pass(addresses, log.address) : std::ranges::contains(log.child_of, children_of);
}

bool has_topics(const EventLog& log, const TopicFilter& topics) {
    for (size_t i = 0; i < topics.size(); ++i) {
        if (!topics.at(i).empty() && (i + 1 >= log.topic_count || !lets_pass(topics.at(i), log.topics()[i + 1])))
            return false;
    }
    return true;
}

bool covers(const TopicFilter& wide, const TopicFilter& narrow) {
    return std::ranges::equal(wide, narrow, [](const auto& many, const auto& few) {
        return many.empty() || (!few.empty() && std::ranges::includes(many, few));
    });
}

std::vector<Selector> subtract(std::vector<Selector> wanted, const std::vector<Selector>& had) {
    std::vector<Selector> left;
    for (Selector& selector : wanted) {
        if (std::ranges::all_of(had, [&](const Selector& old) { return narrow(selector, old); }))
            left.push_back(std::move(selector));
    }
    return left;
}

bool LogFilter::passes(const EventLog& log) const {
    return (events.empty() || (log.topic_count > 0 && lets_pass(events, log.topics().front()))) &&
           lets_pass(addresses, log.address) && has_topics(log, topics);
}

bool LogFilter::may_pass(const FixedBytes<256>& bloom) const {
    const auto may_have = [&](const auto& values) {
        return values.empty() || std::ranges::any_of(values, [&](ByteView value) { return bloom_has(bloom, value); });
    };
    return may_have(events) && std::ranges::all_of(topics, may_have) && may_have(addresses);
}

std::string LogFilter::to_params(Range range) const {
    std::vector<std::string> positions{json_list(events)};
    for (const auto& values : topics) positions.push_back(json_list(values));
    // A null at the end would leave out the logs that have fewer topics.
    while (!positions.empty() && positions.back() == "null") positions.pop_back();
    // An empty list matches all on some nodes and nothing on others, so none is sent.
    return fmt::format(R"([{{"fromBlock":"{:#x}","toBlock":"{:#x}"{}{}}}])", range.begin, range.end - 1,
                       addresses.empty() ? "" : R"(,"address":)" + json_list(addresses),
                       positions.empty() ? "" : fmt::format(R"(,"topics":[{}])", fmt::join(positions, ",")));
}

std::vector<LogFilter> filters_for(const std::vector<Selector>& selectors, Sharing sharing) {
    std::map<std::pair<TopicFilter, std::vector<Address>>, std::vector<Hash>> events_by_emitters;
    for (const Selector& selector : selectors) {
        const auto& addresses = selector.emitters.addresses;
        unite(events_by_emitters[{selector.topics,
                                  addresses.size() > most_addresses_asked ? std::vector<Address>() : addresses}],
              {selector.topic});
    }
    std::vector<LogFilter> shared;
    for (const auto& [emitters, events] : events_by_emitters) {
        const auto& [topics, addresses] = emitters;
        const auto partner = std::ranges::find_if(shared, [&](const LogFilter& other) {
            return other.topics == topics && !other.addresses.empty() && !addresses.empty() &&
                   (sharing == Sharing::across_contracts || other.events == events);
        });
        LogFilter& filter = partner != shared.end() ? *partner : shared.emplace_back(LogFilter{.topics = topics});
        unite(filter.addresses, addresses);
        unite(filter.events, events);
    }
    std::vector<LogFilter> filters;
    for (const LogFilter& filter : shared) {
        if (filter.addresses.empty()) filters.push_back(filter);
        for (const auto some : filter.addresses | std::views::chunk(addresses_a_filter))
            filters.push_back({{some.begin(), some.end()}, filter.events, filter.topics});
    }
    return filters;
}

bool passes_any(const std::vector<LogFilter>& filters, const EventLog& log) {
    return std::ranges::any_of(filters, [&](const LogFilter& filter) { return filter.passes(log); });
}

}  // namespace chainkeep::execution
