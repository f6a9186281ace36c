#include "execution/events/definitions.hpp"

#include <algorithm>
#include <set>

#include "codec/hash.hpp"
#include "codec/hex.hpp"
#include "codec/json_writer.hpp"
#include "codec/number.hpp"

namespace chainkeep::execution {
namespace {

auto in_hex(const auto& values) {
    return values | std::views::transform([](ByteView value) { return to_hex(value); });
}

template <size_t Size>
std::vector<FixedBytes<Size>> read_hex_list(Json list) {
    std::vector<FixedBytes<Size>> values;
    for (const Json& item : list.items()) values.push_back(from_hex<Size>(item.text()));
    return values;
}

JsonObject event_json(const WatchedEvent& watched) {
    JsonObject json;
    json.add("event", watched.event.text());
    json.add("topics", watched.topics | std::views::transform([](const auto& values) { return in_hex(values); }));
    return watched.announces_child() ? json.add("child_parameter", watched.child_parameter)
                                     : json.add("table", watched.table);
}

JsonObject watch_json(const Watch& watch) {
    return JsonObject()
        .add("contract", watch.contract)
        .add("addresses", in_hex(watch.emitters.addresses))
        .add("children_of", watch.emitters.children_of)
        .add("events", watch.events | std::views::transform(event_json))
        .add("blocks", watch.blocks)
        .add("earliest", watch.earliest);
}

WatchedEvent read_event(Json json) {
    WatchedEvent watched{abi::parse_event(json["event"].text())};
    for (auto [values, list] : std::views::zip(watched.topics, json["topics"].items()))
        values = read_hex_list<32>(list);
    if (const auto table = json.find("table")) {
        watched.table = table->text();
        // It goes into SQL and paths.
        if (!watched.table.contains("_evt_") ||
            watched.table.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
            throw BadData("a table's name is not an event's, in snake case");
    } else {
        watched.child_parameter = json.read("child_parameter", parse_uint64);
        if (watched.child_parameter >= watched.event.parameters.size())
            throw BadData("a factory's event lacks its parameter");
    }
    return watched;
}

Watch read_watch(Json json) {
    Watch watch{std::string(json["contract"].text()),
                {read_hex_list<20>(json["addresses"]), std::string(json["children_of"].text())}};
    for (const Json& event : json["events"].items()) watch.events.push_back(read_event(event));
    if (watch.events.empty()) throw BadData("a contract has no events");
    watch.blocks = {json["blocks"].read("start", parse_uint64), json["blocks"].read("end", parse_uint64)};
    watch.earliest = json.read("earliest", parse_uint64);
    return watch;
}

/// A digest of the watches on the factories of `children`, on those factories' own, and so on.
Hash lineage_of(const std::vector<Watch>& watches, const std::string& children) {
    if (children.empty()) return {};
    std::vector names{children};
    std::string text;
    for (size_t i = 0; i < names.size(); ++i) {
        for (Watch watch : watches | std::views::filter([&](const Watch& one) {
                               return one.is_on_factory() && one.contract == names[i];
                           })) {
            if (!std::ranges::contains(names, watch.emitters.children_of)) names.push_back(watch.emitters.children_of);
            watch.blocks.end = watch.earliest = 0;
            text += watch_json(watch).text();
        }
    }
    return sha256(as_bytes(text));
}

/// The watches that include `position`, without their ranges. With a table, only its events are left.
std::vector<Watch> watches_at(const std::vector<Watch>& watches, Position position, std::string_view table) {
    std::vector<Watch> found;
    for (const Watch& watch : watches) {
        if (!watch.blocks.contains(position)) continue;
        Watch part{watch.contract, watch.emitters, watch.events};
        std::erase_if(part.events, [&](const WatchedEvent& event) { return !table.empty() && event.table != table; });
        if (!part.events.empty()) found.push_back(std::move(part));
    }
    return found;
}

std::vector<Selector> selectors_of(const std::vector<Watch>& watches, Position position, std::string_view table) {
    std::vector<Selector> selectors;
    for (const Watch& watch : watches_at(watches, position, table)) {
        const Hash lineage = lineage_of(watches, watch.emitters.children_of);
        for (const WatchedEvent& event : watch.events)
            selectors.push_back({watch.emitters, event.event.topic(), event.topics, lineage});
    }
    return selectors;
}

/// The stretches between the boundaries of two definitions, at whose start `holds`.
RangeSet stretches_where(const Definitions& one, const Definitions& other, const std::function<bool(Position)>& holds) {
    RangeSet found;
    for (Position begin = 0; begin < no_end;) {
        const Position end = std::min(one.next_boundary(begin), other.next_boundary(begin));
        if (holds(begin)) found.add({begin, end});
        begin = end;
    }
    return found;
}

}  // namespace

Range Definitions::blocks() const {
    RangeSet watched;
    for (const Watch& watch : watches) watched.add(watch.blocks);
    return watched.hull();
}

Position Definitions::next_boundary(Position position) const {
    Position next = no_end;
    for (const Watch& watch : watches) {
        for (const Position boundary : {watch.blocks.begin, watch.blocks.end}) {
            if (boundary > position) next = std::min(next, boundary);
        }
    }
    return next;
}

std::vector<Selector> Definitions::selectors_at(Position position) const {
    return selectors_of(watches, position, {});
}

std::vector<LogFilter> Definitions::factory_filters() const {
    std::vector<LogFilter> filters;
    for (const Watch& watch : watches | std::views::filter(&Watch::is_on_factory))
        filters.push_back({watch.emitters.addresses, {watch.events.front().event.topic()}});
    return filters;
}

Position Definitions::first_factory_block() const {
    Position first = no_end;
    for (const Watch& watch : watches | std::views::filter(&Watch::is_on_factory))
        first = std::min(first, watch.blocks.begin);
    return first;
}

RangeSet Definitions::unfetched_by(const Definitions& older, std::string_view table) const {
    return stretches_where(*this, older, [&](Position position) {
        return !subtract(selectors_of(watches, position, table), older.selectors_at(position)).empty();
    });
}

RangeSet Definitions::decoded_otherwise_by(const Definitions& older, std::string_view table) const {
    return stretches_where(*this, older, [&](Position position) {
        return !std::ranges::is_permutation(watches_at(watches, position, table),
                                            watches_at(older.watches, position, table));
    });
}

std::string Definitions::to_json() const {
    return chainkeep::to_json(watches | std::views::transform(watch_json));
}

Definitions Definitions::from_json(std::string_view text) {
    const JsonDocument document(text);
    Definitions definitions;
    for (const Json& watch : document.root().items()) definitions.watches.push_back(read_watch(watch));
    return definitions;
}

}  // namespace chainkeep::execution
