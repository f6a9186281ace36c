#include "node/registry.hpp"

#include "codec/json_writer.hpp"
#include "codec/text.hpp"
#include "node/dataset_fetch.hpp"

namespace chainkeep {
namespace {

/// The reply for this many is about 9 MB.
constexpr size_t ids_a_request = 20'000;

RegistryEntry entry_of(Json item) {
    const Json validator = item["validator"];
    RegistryEntry entry{.index = item.read("index", parse_uint64),
                        .pubkey = validator.read("pubkey", from_hex<48>),
                        .balance = item.read("balance", parse_uint64),
                        .status = readable_text(as_bytes(item["status"].text())),
                        .eligibility_epoch = validator.read("activation_eligibility_epoch", parse_uint64)};
    const Hash credentials = validator.read("withdrawal_credentials", from_hex<32>);
    if (credentials[0] == 1 || credentials[0] == 2)
        std::ranges::copy(std::span(credentials).last(sizeof(Address)), entry.withdrawal_address.emplace().begin());
    return entry;
}

/// Asks about `ids`, if there are any, and empties them.
void look_up(Route& route, std::vector<std::string>& ids, const RegistryVisitor& visit) {
    if (ids.empty()) return;
    const Query query = state_query({"/eth/v1/beacon/states/head/validators", JsonObject().add("ids", ids).text()});
    ids.clear();
    const auto entries = route.retry("the validators of --validators", [&] {
        const HttpReply reply = route.ask(query);
        if (reply.status != 200) route.endpoint().reject(reply);
        const JsonDocument document(reply.body);
        return document.root()["data"].items() | std::views::transform(entry_of) | std::ranges::to<std::vector>();
    });
    std::ranges::for_each(entries, visit);
}

}  // namespace

void look_up_keys(Route& route, const std::vector<consensus::BlsPubkey>& pubkeys, const RegistryVisitor& visit) {
    std::vector<std::string> ids;
    for (const auto& pubkey : pubkeys) {
        ids.push_back(to_hex(pubkey));
        if (ids.size() == ids_a_request) look_up(route, ids, visit);
    }
    look_up(route, ids, visit);
}

void look_up_indexes(Route& route, const RangeSet& indexes, const RegistryVisitor& visit) {
    std::vector<std::string> ids;
    for (const Range range : indexes.ranges()) {
        for (uint64_t index = range.begin; index < range.end; ++index) {
            ids.push_back(std::to_string(index));
            if (ids.size() == ids_a_request) look_up(route, ids, visit);
        }
    }
    look_up(route, ids, visit);
}

uint64_t count_validators(Route& route, uint64_t most) {
    // The API drops an id that it does not know. Any other refusal tells nothing.
    const auto lacks = [&](uint64_t index) {
        return route.retry("the validators of the head", [&] {
            const HttpReply reply =
                route.ask(state_query({fmt::format("/eth/v1/beacon/states/head/validators?id={}", index)}));
            return reply.status == 200 && JsonDocument(reply.body).root()["data"].items().empty();
        });
    };
    return lacks(most - 1) ? bisect({0, most - 1}, lacks) : most;
}

}  // namespace chainkeep
