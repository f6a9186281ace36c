#include "api/routes/json_schema.hpp"
#include "api/routes/route.hpp"
#include "api/routes/status_json.hpp"
#include "catalogue/loaders.hpp"
#include "codec/text.hpp"
#include "monitor/metrics.hpp"
#include "monitor/node_status.hpp"
#include "store/state_tables.hpp"

namespace chainkeep::api {
namespace {

std::vector<JsonObject> nodes_json() {
    std::vector<JsonObject> nodes;
    for (const Layer layer : layers) {
        for (const NodeStatus& node : nodes_of(layer)) {
            nodes.push_back(JsonObject()
                                .add("layer", name_of(layer))
                                .add("endpoint", node.endpoint)
                                .add("state", name_of(node.state))
                                .add("detail", node.detail.empty() ? std::nullopt : std::optional(node.detail)));
        }
    }
    return nodes;
}

/// Each open page asks for the status again and again, so clients share each for a moment.
class StatusCache {
  public:
    explicit StatusCache(Readers readers) : readers_(readers) {}

    Response answer() {
        const std::scoped_lock lock(mutex_);
        if (steady_seconds() >= fresh_until_) {
            body_ =
                JsonObject().add("now", to_iso(Timestamp::now())).add("data", read()).add("nodes", nodes_json()).text();
            fresh_until_ = steady_seconds() + fresh_seconds;
        }
        return {.body = body_};
    }

  private:
    JsonObject read() const {
        JsonObject data;
        for (LayerReader* reader : readers_) {
            StoreReader& store = reader->store();
            std::optional<JsonObject> layer;
            if (const auto catalogue = reader->catalogue())
                layer =
                    layer_json(store, status_of(store, *catalogue), "").add("head", metrics::head_of(store.layer()));
            data.add(name_of(store.layer()), layer);
        }
        return data;
    }

    static constexpr double fresh_seconds = 0.2;

    Readers readers_;
    std::mutex mutex_;
    std::string body_;
    double fresh_until_ = 0;
};

JsonObject status_schema() {
    using namespace schema;
    const JsonObject number = of_type("integer");
    const JsonObject text = of_type("string");
    const JsonObject finding = object_of({{"layer", text},
                                          {"loader", or_null(text)},
                                          {"kind", text},
                                          {"start", number},
                                          {"end", number},
                                          {"cause", text},
                                          {"fault", of_type("boolean")},
                                          {"command", or_null(text)}});
    Members loader{{"name", text},
                   {"checkpoint",
                    or_null(object_of(
                        {{"start", number}, {"next", number}, {"next_raw", number}, {"finalized", or_null(number)}}))},
                   {"findings", list_of(finding)}};
    for (const auto& [name, set] : named_sets({})) loader.emplace_back(name, list_of(range()));
    const JsonObject layer =
        or_null(object_of({{"network", text},
                           {"chunk_size", number},
                           {"newest", or_null(object_of({{"position", number}, {"timestamp", text}}))},
                           {"head", or_null(number)},
                           {"loaders", list_of(object_of(loader))}}));
    const JsonObject node =
        object_of({{"layer", text}, {"endpoint", text}, {"state", text}, {"detail", or_null(text)}});
    return object_of(
        {{"data", object_of({{"consensus", layer}, {"execution", layer}})}, {"nodes", list_of(node)}, {"now", text}});
}

Response changes(Readers readers, Arguments arguments) {
    const bool is_default = !arguments.find("layer");
    LayerReader& reader =
        *readers.at(is_default && !readers[0]->exists() ? 1 : arguments.choice("layer", {"consensus", "execution"}));
    if (const auto after = arguments.number("after")) arguments.values["start"] = std::to_string(*after + 1);
    const Listing listing{state_tables(reader.store().layer()).changes};
    return reader.read([&](const Reading& reading) {
        return Response{.body = page_of(reading, listing, arguments).to_json().text()};
    });
}

}  // namespace

Routes store_routes(Readers readers) {
    std::vector<JsonObject> any_change;
    any_change.reserve(layers.size());
    for (const Layer layer : layers) any_change.push_back(schema::row_of(layer, state_tables(layer).changes));
    std::vector<Parameter> of_changes = with_paging(
        {{"layer",
          "`consensus` or `execution`, which each count for themselves. By default, the first that the store has."},
         {"after", "The last `change_id` that you have seen."}});
    std::erase_if(of_changes, [](const Parameter& one) { return one.name == "start" || one.name == "end"; });
    return {
        {"/v1/status",
         "What each loader has and lacks, and why. A layer that the store has not is null.",
         {},
         status_schema(),
         [cache = std::make_shared<StatusCache>(readers)](const Arguments& /*none*/) { return cache->answer(); }},
        {"/v1/changes", "The log of ranges appended, replaced or rolled back.", of_changes,
         schema::page_of(schema::any_of(any_change)), std::bind_front(changes, readers)},
    };
}

}  // namespace chainkeep::api
