#include "node/execution_api.hpp"

#include "base/stop.hpp"
#include "codec/number.hpp"

namespace chainkeep {
namespace {

using execution::BriefHeader;
using execution::Chain;

/// A passing fault can look like a chain that has no `finalized` tag, so the node has to say so this many times.
constexpr size_t refusals_to_believe = 3;

bool has_no_finality(const ChainView& view) {
    return !view.finalized && !view.awaits_finality();
}

void add_finalized(Route& route, const Chain& chain, const std::optional<ChainView>& last, ChainView& view) {
    for (size_t refusals = 1;; ++refusals) {
        const RpcAnswer answer = ask_header(route, "finalized");
        if (!answer.fault && !answer.is_null()) {
            view.finalized = BriefHeader(answer.result.json, chain).link;
            return;
        }
        if ((last && last->finalized) || (answer.fault && !refuses_finalized_tag(*answer.fault, answer.error))) {
            view.why_not_finalized = answer.fault ? answer.error : "it answers null";
            return;
        }
        if (refusals == refusals_to_believe || (last && has_no_finality(*last))) return;
        sleep_seconds(backoff_seconds(refusals, 0), route.stop());
    }
}

}  // namespace

RpcAnswer ask_header(Route& route, std::string_view id) {
    const bool by_hash = id.size() == 2 + 2 * sizeof(Hash);
    return call(route, by_hash ? "eth_getBlockByHash" : "eth_getBlockByNumber", fmt::format(R"(["{}",false])", id));
}

BriefHeader header_numbered(RpcAnswer answer, Position number, const Chain& chain) {
    if (answer.fault == RpcFault::pruned) throw Pruned(number);
    const BriefHeader header(std::move(answer).value().json, chain);
    if (header.link.position != number) throw BadData("it gave another block");
    return header;
}

std::optional<Link> ask_header_of(Route& route, const Hash& hash, const Chain& chain) {
    RpcAnswer answer = ask_header(route, to_hex(hash));
    if (answer.is_missing()) return std::nullopt;
    const Link link = BriefHeader(std::move(answer).value().json, chain).link;
    if (link.hash != hash) throw BadData("it gave another block");
    return link;
}

Chain ExecutionApi::chain_of(const Identity& identity) const {
    return {parse_hex_uint64(identity.reply), strict_};
}

Identity ExecutionApi::identity(Route& route) const {
    const std::string id(call(route, "eth_chainId", "[]").value().json.text());
    return {Chain{parse_hex_uint64(id)}.name(), id};
}

/// Its hash is taken as given, since some chains made their genesis block by other rules than the rest.
std::optional<Hash> ExecutionApi::genesis_hash(Route& route, const Identity& /*identity*/) const {
    const RpcAnswer answer = ask_header(route, "0x0");
    if (answer.fault || answer.is_null()) return std::nullopt;
    return answer.result.json.read("hash", from_hex<32>);
}

ChainView ExecutionApi::view(Route& route, const Identity& identity, const std::optional<ChainView>& last) const {
    const Chain chain = chain_of(identity);
    ChainView view{BriefHeader(ask_header(route, "latest").value().json, chain).link};
    if (last && last->head.hash == view.head.hash && !last->awaits_finality()) return *last;
    add_finalized(route, chain, last, view);
    // A head below the finalized block is a lagging backend's.
    if (view.finalized && view.finalized->position > view.head.position) view.head = *view.finalized;
    return view;
}

std::optional<Position> ExecutionApi::sync_target(Route& route) const {
    const RpcAnswer answer = call(route, "eth_syncing", "[]");
    if (answer.fault || !answer.result.json.is_object()) return std::nullopt;
    try {
        return answer.result.json.read("highestBlock", parse_hex_uint64);
    } catch (const BadData&) {
        return std::nullopt;
    }
}

std::optional<Link> ExecutionApi::header_at(Route& route, const Identity& identity, Position position) const {
    RpcAnswer answer = ask_header(route, fmt::format("{:#x}", position));
    if (answer.is_missing()) return std::nullopt;
    return header_numbered(std::move(answer), position, chain_of(identity)).link;
}

std::optional<Link> ExecutionApi::header_of(Route& route, const Identity& identity, const Hash& hash) const {
    return ask_header_of(route, hash, chain_of(identity));
}

}  // namespace chainkeep
