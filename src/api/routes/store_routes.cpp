#include "api/routes/json_schema.hpp"
#include "api/routes/route.hpp"
#include "api/routes/status_json.hpp"
#include "catalogue/loaders.hpp"
#include "codec/text.hpp"
#include "monitor/node_status.hpp"
#include "store/state_tables.hpp"

namespace chainkeep::api {
namespace {

/// This process's own nodes, and those that writers in other processes tell of.
std::vector<JsonObject> nodes_json(const std::vector<LayerStatus>& statuses) {
    std::vector<JsonObject> all;
    for (const Layer layer : layers) {
        std::vector<NodeStatus> nodes = nodes_of(layer);
        const auto status = std::ranges::find(statuses, layer, &LayerStatus::layer);
        if (status != statuses.end()) nodes = status->nodes(std::move(nodes));
        all.append_range(nodes | std::views::transform([&](const NodeStatus& node) {
                             return JsonObject()
                                 .add("layer", name_of(layer))
                                 .add("endpoint", node.endpoint)
                                 .add("state", name_of(node.state))
                                 .add("detail", node.detail.empty() ? std::nullopt : std::optional(node.detail));
                         }));
    }
    return all;
}

/// Each open page asks for the status again and again, so clients share each for a moment.
class StatusCache {
  public:
    StatusCache(Readers readers, StoreFlags flags) : readers_(readers), flags_(std::move(flags)) {}

    Response answer() {
        const std::scoped_lock lock(mutex_);
        if (steady_seconds() >= fresh_until_) {
            body_ = to_json(read()).text();
            fresh_until_ = steady_seconds() + fresh_seconds;
        }
        return {.body = body_};
    }

  private:
    std::vector<LayerStatus> read() {
        std::vector<LayerStatus> statuses;
        for (LayerReader* reader : readers_) {
            auto catalogue = reader->catalogue();
            if (!catalogue) continue;
            LayerStatus& status = statuses.emplace_back(read_status(reader->store(), std::move(catalogue)));
            auto& [sizes, good_until] = sizes_[status.layer];
            if (steady_seconds() >= good_until) {
                sizes = read_sizes(reader->store(), status);
                good_until = steady_seconds() + sizes_fresh_seconds;
            }
            set_sizes(status, sizes);
        }
        return statuses;
    }

    JsonObject to_json(const std::vector<LayerStatus>& statuses) const {
        JsonObject data;
        for (const Layer layer : layers) {
            const auto status = std::ranges::find(statuses, layer, &LayerStatus::layer);
            data.add(name_of(layer),
                     status == statuses.end() ? std::nullopt : std::optional(layer_json(*status, flags_.text)));
        }
        return JsonObject()
            .add("now", to_iso(Timestamp::now()))
            .add("verdict", verdict_json(verdict_of(statuses)))
            .add("data", data)
            .add("nodes", nodes_json(statuses))
            .add("command_notes", flags_.notes_for(findings_of(statuses)));
    }

    static constexpr double fresh_seconds = 0.2;
    static constexpr double sizes_fresh_seconds = 10;

    Readers readers_;
    StoreFlags flags_;
    std::mutex mutex_;
    std::string body_;
    double fresh_until_ = 0;
    std::map<Layer, std::pair<Sizes, double>> sizes_;
};

JsonObject status_schema() {
    using namespace schema;
    const JsonObject text = of_type("string");
    const JsonObject layer = or_null(layer_schema());
    const JsonObject node =
        object_of({{"layer", text}, {"endpoint", text}, {"state", text}, {"detail", or_null(text)}});
    return object_of({{"verdict", verdict_schema()},
                      {"data", object_of({{"consensus", layer}, {"execution", layer}})},
                      {"nodes", list_of(node)},
                      {"command_notes", list_of(text)},
                      {"now", text}});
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

Routes store_routes(Readers readers, const StoreFlags& flags) {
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
         "The verdict, and what each loader has and lacks, and why. A layer that the store has not is null.",
         {},
         status_schema(),
         [cache = std::make_shared<StatusCache>(readers, flags)](const Arguments& /*none*/) {
             return cache->answer();
         }},
        {"/v1/changes", "The log of ranges appended, replaced, rolled back or expired.", of_changes,
         schema::page_of(schema::any_of(any_change)), std::bind_front(changes, readers)},
    };
}

}  // namespace chainkeep::api
