#include "node/beacon_api.hpp"

#include "codec/number.hpp"

namespace chainkeep {

Query json_query(std::string path) {
    return {std::move(path), {"Accept: application/json"}};
}

Query header_query(std::string_view block_id) {
    return json_query(fmt::format("/eth/v1/beacon/headers/{}", block_id));
}

std::optional<consensus::HeaderReply> header_in(const HttpReply& reply, const Route& route) {
    if (reply.status == 404) return std::nullopt;
    if (reply.status != 200) route.endpoint().reject(reply);
    return consensus::decode_header(reply.body);
}

std::optional<Link> header_in(const HttpReply& reply, const Route& route, Position slot) {
    const auto header = header_in(reply, route);
    return header && header->link.position == slot ? std::optional(header->link) : std::nullopt;
}

consensus::HeaderReply ask_head(Route& route) {
    const auto head = header_in(route.ask(header_query("head")), route);
    if (!head) throw Retryable("HTTP 404");
    return *head;
}

Identity BeaconApi::identity(Route& route) const {
    const HttpReply reply = route.ask(json_query("/eth/v1/beacon/genesis"));
    if (reply.status == 200) return {consensus::Genesis(reply.body).network_id(), reply.body};
    throw Retryable("{}{}", route.endpoint().describe(reply),
                    reply.status == 404 || reply.status == 405 ? "; is that the URL of a Beacon API?" : "");
}

ChainView BeaconApi::view(Route& route, const Identity& /*identity*/, const std::optional<ChainView>& /*last*/) const {
    constexpr std::string_view optimistic = "is optimistic, as its execution client has not caught up";
    const auto finalized = header_in(route.ask(header_query("finalized")), route);
    const consensus::HeaderReply head = ask_head(route);
    // An optimistic block may yet be withdrawn, so the chain ends for us before it.
    // A head below the finalized block is a lagging backend's, and would hide that the stored blocks are orphans.
    const bool lags = finalized && finalized->link.position > head.link.position;
    const auto trusted = head.optimistic || lags ? finalized : head;
    if (!trusted || trusted->optimistic) throw Retryable("it {}", optimistic);

    ChainView view{trusted->link};
    if (finalized) {
        view.finalized = finalized->link;
    } else {
        view.why_not_finalized = "HTTP 404";
    }
    if (head.optimistic && !lags) {
        view.state = NodeState::optimistic;
        view.why_behind = optimistic;
        view.distance = head.link.position - view.head.position;
    }
    return view;
}

std::optional<Position> BeaconApi::sync_target(Route& route) const {
    // A node with no peers may say that it is not syncing, but its distance is to the clock.
    constexpr uint64_t far_behind_slots = 64;
    const HttpReply reply = route.ask(json_query("/eth/v1/node/syncing"));
    if (reply.status != 200) return std::nullopt;
    try {
        const JsonDocument document(reply.body);
        const Json data = document.root()["data"];
        const uint64_t distance = std::min(data.read("sync_distance", parse_uint64), no_end);
        if (!data["is_syncing"].boolean() && distance <= far_behind_slots) return std::nullopt;
        return std::min(data.read("head_slot", parse_uint64), no_end) + distance;
    } catch (const BadData&) {
        return std::nullopt;
    }
}

std::optional<Link> BeaconApi::header_at(Route& route, const Identity& /*identity*/, Position position) const {
    return header_in(route.ask(header_query(std::to_string(position))), route, position);
}

std::optional<Link> BeaconApi::header_of(Route& route, const Identity& /*identity*/, const Hash& hash) const {
    const auto header = header_in(route.ask(header_query(to_hex(hash))), route);
    if (!header) return std::nullopt;
    if (header->link.hash != hash) throw BadData("it gave the header of another block");
    return header->link;
}

}  // namespace chainkeep
