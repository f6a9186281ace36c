#include "monitor/notice.hpp"

#include <map>
#include <mutex>

#include "codec/json_writer.hpp"
#include "codec/number.hpp"

namespace chainkeep {
namespace {

std::mutex mutex;
std::map<std::string, Notice, std::less<>> own_notices;

int64_t seconds_of(Timestamp time) {
    return time.unix_seconds;
}

uint64_t number_in(Json json) {
    return parse_uint64(json.scalar());
}

Timestamp time_in(Json json) {
    return {static_cast<int64_t>(std::min(number_in(json), last_unix_second))};
}

std::string text_in(Json json) {
    return std::string(json.text());
}

JsonObject node_json(const NodeStatus& node) {
    return JsonObject().add("endpoint", node.endpoint).add("state", name_of(node.state)).add("detail", node.detail);
}

NodeStatus node_in(Json json) {
    NodeStatus node{text_in(json["endpoint"]), NodeState::unreachable, text_in(json["detail"])};
    for (uint8_t state = 0; state < std::to_underlying(NodeState::unreachable); ++state) {
        if (name_of(NodeState{state}) == json["state"].text()) node.state = NodeState{state};
    }
    return node;
}

JsonObject intent_json(const Intent& intent) {
    JsonObject options;
    for (const auto& [name, value] : intent.options) options.add(name, value);
    return JsonObject()
        .add("range", intent.range)
        .add("loaders", intent.loaders)
        .add("fetches", intent.fetches)
        .add("derives", intent.derives)
        .add("follows", intent.follows)
        .add("options", options);
}

Intent intent_in(Json json) {
    LoaderOptions options;
    for (const Json option : json["options"].members()) options.emplace(option.key(), option.text());
    return {{number_in(json["range"]["start"]), number_in(json["range"]["end"])},
            {std::from_range, json["loaders"].items() | std::views::transform(text_in)},
            json["fetches"].boolean(),
            json["derives"].boolean(),
            json["follows"].boolean(),
            std::move(options)};
}

JsonObject headway_json(const Headway& headway) {
    return JsonObject()
        .add("unit", headway.unit)
        .add("done", headway.done)
        .add("total", headway.total)
        .add("seconds_left", headway.seconds_left);
}

Headway headway_in(Json json) {
    return {text_in(json["unit"]), number_in(json["done"]), number_in(json["total"]),
            json.find("seconds_left").transform(number_in)};
}

JsonObject stall_json(const health::Stall& stall) {
    return JsonObject().add("since", seconds_of(stall.since)).add("at", stall.at);
}

health::Stall stall_in(Json json) {
    return {time_in(json["since"]), text_in(json["at"])};
}

}  // namespace

std::string Notice::text() const {
    return JsonObject()
        .add("writer", writer)
        .add("number", number)
        .add("layer", name_of(layer))
        .add("posted_at", seconds_of(posted_at))
        .add("valid_until", seconds_of(valid_until))
        .add("intent", intent_json(intent))
        .add("caught_up", caught_up)
        .add("headway", headway.transform(headway_json))
        .add("stall", stall.transform(stall_json))
        .add("head", head)
        .add("nodes", nodes | std::views::transform(node_json))
        .add("nodes_out_since", nodes_out_since.transform(seconds_of))
        .text();
}

std::optional<Notice> Notice::parse(std::string_view text) {
    try {
        const JsonDocument document(text);
        const Json json = document.root();
        return Notice{.writer = text_in(json["writer"]),
                      .number = number_in(json["number"]),
                      .layer = json["layer"].text() == name_of(Layer::consensus) ? Layer::consensus : Layer::execution,
                      .posted_at = time_in(json["posted_at"]),
                      .valid_until = time_in(json["valid_until"]),
                      .intent = intent_in(json["intent"]),
                      .caught_up = json["caught_up"].boolean(),
                      .headway = json.find("headway").transform(headway_in),
                      .stall = json.find("stall").transform(stall_in),
                      .head = json.find("head").transform(number_in),
                      .nodes = {std::from_range, json["nodes"].items() | std::views::transform(node_in)},
                      .nodes_out_since = json.find("nodes_out_since").transform(time_in)};
    } catch (const BadData&) {
        return std::nullopt;
    }
}

void keep_own_notice(const Notice& notice) {
    const std::scoped_lock lock(mutex);
    own_notices[notice.writer] = notice;
}

void drop_own_notice(std::string_view writer) {
    const std::scoped_lock lock(mutex);
    if (const auto found = own_notices.find(writer); found != own_notices.end()) own_notices.erase(found);
}

std::vector<Notice> current_notices(Layer layer, const std::vector<std::string>& posted) {
    std::map<std::string, Notice> newest;
    for (const std::string& text : posted) {
        const auto notice = Notice::parse(text);
        if (!notice) continue;
        Notice& kept = newest[notice->writer];
        if (notice->number >= kept.number) kept = *notice;
    }
    const std::scoped_lock lock(mutex);
    for (const auto& [writer, notice] : own_notices) {
        if (notice.layer == layer) newest[writer] = notice;
    }
    return {std::from_range, newest | std::views::values};
}

}  // namespace chainkeep
