#include "api/query/row_json.hpp"
#include "api/routes/json_schema.hpp"
#include "api/routes/route.hpp"
#include "catalogue/loaders.hpp"

namespace chainkeep::api {
namespace {

constexpr std::string_view summary_rows = "10";

/// One of the things that are listed for a validator.
struct History {
    std::string name;
    std::string_view loader_name;
    std::string_view table_name;
    std::string column = "validator_index";

    const LoaderInfo& loader() const { return *find_loader(Layer::consensus, loader_name); }
    const Table& table() const { return loader().table(table_name); }
    Listing of(uint64_t index) const { return {table(), &loader(), {{{column}, {std::to_string(index)}}}, index}; }
    JsonObject page_schema() const { return schema::page_of(schema::row_of(Layer::consensus, table())); }
};

const std::vector<History> histories{
    {"balances", "validators", "validators"},
    {"changes", "validator_changes", "validator_changes"},
    {"blocks", "blocks", "blocks", "proposer_index"},
    {"proposer_duties", "proposer_duties", "proposer_duties"},
    {"attestation_duties", "attestation_duties", "attestation_duties"},
    {"sync_participation", "sync_participation", "sync_participation"},
    {"block_rewards", "rewards", "rewards", "proposer_index"},
    {"attestation_rewards", "attestation_rewards", "attestation_rewards"},
    {"sync_committee_rewards", "sync_committee_rewards", "sync_committee_rewards"},
    {"withdrawals", "blocks", "withdrawals"},
    {"days", "validator_days", "validator_days"},
    {"payments", "proposer_payments", "proposer_payments", "proposer_index"},
};

/// What the last snapshot says of the validator that a request names.
class Identity {
  public:
    Identity(const Reading& reading, std::string_view id) : name_(fmt::format("validator {}", id)) {
        const Match match =
            is_long_hex(id) ? Match{{"pubkey"}, {parse_hex("id", id, sizeof(consensus::BlsPubkey))}}
                            : Match{{"validator_index"}, {std::to_string((index = parse_number("id", id)).value())}};
        const Table& table = histories.front().table();
        const LoaderInfo& loader = histories.front().loader();
        const Table slots = table.select({});
        const Rows last =
            reading.search(slots, {.range = reading.derived(loader).hull(), .descending = true, .limit = 1}).rows;
        if (last.count > 0) {
            const auto slot = last.columns.front().number<Position>(0);
            const Rows rows = reading.search(table, {.range = {slot, slot + 1}, .matches = {match}}).rows;
            if (rows.count > 0) {
                state = row_json(rows, 0);
                index = rows.columns[table.index_of("validator_index")].number<uint64_t>(0);
            }
            whole_snapshot_.add({slot, slot + 1});
            whole_snapshot_.remove(reading.narrowed(loader));
            is_final = reading.is_finalized(slot);
        }
        if (!index) throw unknown();
    }

    /// Only a snapshot of all validators can tell that there is no such one.
    Refusal unknown() const { return not_found(name_, whole_snapshot_); }

    std::optional<uint64_t> index;
    std::optional<JsonObject> state;
    bool is_final = true;

  private:
    std::string name_;
    RangeSet whole_snapshot_;
};

Response summary(const Reading& reading, Arguments arguments) {
    arguments.values.try_emplace("limit", summary_rows);
    arguments.values["order"] = "desc";
    const Identity identity(reading, arguments.at("id"));
    JsonObject data = JsonObject().add("validator_index", identity.index).add("state", identity.state);
    bool is_known = identity.state.has_value();
    bool is_final = identity.is_final;
    for (const History& history : histories) {
        const Listing listing = history.of(*identity.index);
        if (indexed_for(reading, listing).empty()) {
            data.add(history.name, std::nullopt);
            continue;
        }
        const Page page = page_of(reading, listing, arguments);
        is_known = is_known || page.rows.count > 0;
        is_final = is_final && page.finalized;
        data.add(history.name, page.to_json());
    }
    if (!is_known) throw identity.unknown();
    return {.body = JsonObject().add("data", data).add("finalized", is_final).text()};
}

JsonObject summary_schema() {
    schema::Members members{{"validator_index", schema::of_type("integer")},
                            {"state", schema::or_null(schema::row_of(Layer::consensus, histories.front().table()))}};
    for (const History& history : histories) members.emplace_back(history.name, schema::or_null(history.page_schema()));
    return schema::single_of(schema::object_of(members));
}

}  // namespace

Routes validator_routes(LayerReader& layer) {
    const Parameter id{"id", "An index, or a key that the last snapshot has."};
    Routes routes{{"/v1/consensus/validators/{id}",
                   "A validator in the last snapshot, with the newest page of each of its lists. A list that is not "
                   "indexed for it is null.",
                   {id,
                    {"start", "The first slot."},
                    {"end", "The slot to stop before."},
                    {"limit", fmt::format("The most rows in each list: {} by default.", summary_rows)}},
                   summary_schema(),
                   [&layer](const Arguments& arguments) { return layer.read(std::bind_back(summary, arguments)); }}};
    for (const History& history : histories) {
        const auto answer = [&history](const Arguments& arguments, const Reading& reading) {
            const std::string_view named = arguments.at("id");
            const uint64_t index = is_long_hex(named) ? *Identity(reading, named).index : parse_number("id", named);
            return Response{.body = page_of(reading, history.of(index), arguments).to_json().text()};
        };
        routes.push_back({"/v1/consensus/validators/{id}/" + history.name,
                          fmt::format("A validator's rows of `{}`.", history.table_name), with_paging({id}),
                          history.page_schema(), [&layer, answer](const Arguments& arguments) {
                              return layer.read(std::bind_front(answer, std::cref(arguments)));
                          }});
    }
    return routes;
}

}  // namespace chainkeep::api
