#include "api/routes/watch_route.hpp"

#include "api/routes/json_schema.hpp"

namespace chainkeep::api {
namespace {

using staking::Group;

constexpr size_t most_listed = 100;

constexpr std::array counts{
    std::pair("offline", &Group::offline),
    std::pair("missed_attestations_in_a_row", &Group::missed_in_a_row),
    std::pair("missed_proposals", &Group::missed_proposals),
    std::pair("sync_duties", &Group::sync_duties),
    std::pair("missed_sync_duties", &Group::missed_sync_duties),
    std::pair("slashings", &Group::slashings),
    std::pair("wrong_fee_recipients", &Group::wrong_fee_recipients),
};

JsonObject group_json(const std::string& label, const Group& group) {
    std::vector<JsonObject> statuses;
    statuses.reserve(group.statuses.size());
    for (const auto& [status, count] : group.statuses)
        statuses.push_back(JsonObject().add("status", status).add("validators", count));
    // As text, like the API's other numbers that may pass 2^53.
    const auto balance = group.balance.transform([](uint64_t gwei) { return std::to_string(gwei); });
    JsonObject json = JsonObject()
                          .add("label", label)
                          .add("validators", group.validators)
                          .add("statuses", statuses)
                          .add("balance", balance);
    for (const auto& [name, count] : counts) json.add(name, group.*count);
    return json;
}

Response answer(const staking::Outlook& outlook) {
    std::vector<JsonObject> labels;
    labels.reserve(outlook.groups.size());
    for (const auto& [label, group] : outlook.groups) labels.push_back(group_json(label, group));
    std::vector<JsonObject> troubled;
    for (const auto& [index, standing] : outlook.standings->validators) {
        Group one;
        one.add(standing);
        if (one.offline + one.missed_proposals + one.slashings + one.wrong_fee_recipients > 0 &&
            troubled.size() < most_listed)
            troubled.push_back(group_json(standing.validator.label, one).add("validator_index", index));
    }
    const JsonObject data = JsonObject()
                                .add("watched", outlook.watched)
                                .add("unknown", outlook.watched > 0 ? outlook.why_unknown : std::nullopt)
                                .add("labels", labels)
                                .add("troubled", troubled);
    return {.body = JsonObject().add("data", data).text()};
}

JsonObject reply_schema() {
    using namespace schema;
    const JsonObject number = of_type("integer");
    const JsonObject text = of_type("string");
    Members group{{"label", text},
                  {"validators", number},
                  {"statuses", list_of(object_of({{"status", text}, {"validators", number}}))},
                  {"balance", or_null(text)}};
    for (const auto& [name, count] : counts) group.emplace_back(name, number);
    Members validator = group;
    validator.emplace_back("validator_index", number);
    return object_of({{"data", object_of({{"watched", number},
                                          {"unknown", or_null(text)},
                                          {"labels", list_of(object_of(group))},
                                          {"troubled", list_of(object_of(validator))}})}});
}

}  // namespace

Route watch_route(staking::ValidatorWatch& watch) {
    return {
        "/v1/consensus/watched",
        fmt::format("How the validators of `--validators` are doing, by label, and the first {} that are in trouble. "
                    "Both lists are empty while `unknown` says why that cannot be told.",
                    most_listed),
        {},
        reply_schema(),
        [&watch](const Arguments& /*none*/) { return answer(watch.outlook()); }};
}

}  // namespace chainkeep::api
