// RLP, transactions, JSON as it streams, and JSON-RPC batches.

#include <simdjson.h>

#include "canned_server.hpp"
#include "checks.hpp"
#include "codec/hash.hpp"
#include "codec/json_stream.hpp"
#include "codec/rlp.hpp"
#include "codec/transaction.hpp"
#include "node/rpc_calls.hpp"

namespace chainkeep::fuzz {
namespace {

void copy_rlp(rlp::Reader reader, std::string& out, size_t depth = 0) {
    // The reader itself never descends; only this test does.
    if (depth == 64) return static_cast<void>(out += as_text(reader.rest()));
    while (!reader.empty()) {
        if (const size_t start = out.size(); reader.rest().front() >= 0xc0) {
            copy_rlp(reader.list(), out, depth + 1);
            rlp::close_list(out, start);
        } else {
            rlp::append_bytes(out, reader.bytes());
        }
    }
}

/// The transaction is its signed fields and its signature, and libsecp256k1 alone names the same sender.
void require_signed_by(const Transaction& tx, std::string_view encoded, const std::optional<Address>& sender) {
    const bool is_legacy = tx.type == TransactionType::legacy;
    std::string whole = std::string(encoded.substr(0, is_legacy ? 0 : 1)).append(as_text(tx.signed_fields));
    std::string message = whole;
    rlp::append(whole, is_legacy ? tx.legacy_v() : tx.signature.y_parity, tx.signature.r, tx.signature.s);
    if (is_legacy && tx.chain_id) rlp::append(message, *tx.chain_id, uint64_t{0}, uint64_t{0});
    for (std::string* list : {&whole, &message}) rlp::close_list(*list, is_legacy ? 0 : 1);
    require(whole == encoded);
    require(recover_signer(keccak256(as_bytes(message)), tx.signature) == sender);
}

std::optional<std::string> compact(std::string_view text) {
    return attempt([&] { return JsonDocument(text).root().compact(); });
}

/// The text that a stream took apart, put together again: once for each place that its array could have had.
std::vector<std::string> streamed(std::string_view text, size_t step, size_t batch_bytes) {
    std::string items;
    const auto visit = [&](std::span<const Json> batch) {
        for (const Json& item : batch) items.append(items.empty() ? "" : ",").append(item.compact());
    };
    JsonArrayStream stream("data", visit, batch_bytes);
    for (size_t at = 0; at < text.size(); at += step) stream.feed(text.substr(at, step));
    const std::string rest = JsonDocument(stream.finish()).root().compact();
    constexpr std::string_view opening = R"("data":[)";
    std::vector<std::string> wholes;
    for (size_t at = rest.find(opening); at != std::string::npos && wholes.size() < 100;
         at = rest.find(opening, at + 1))
        wholes.push_back(std::string(rest).insert(at + opening.size(), items));
    return wholes;
}

bool is_same(Json ours, simdjson::dom::element theirs) {
    const auto is_same_member = [](Json member, simdjson::dom::key_value_pair pair) {
        return member.key() == pair.key && is_same(member, pair.value);
    };
    if (const auto object = theirs.get_object(); object.error() == simdjson::SUCCESS) {
        const simdjson::dom::object members = object.value_unsafe();
        return ours.is_object() &&
               std::equal(ours.members().begin(), ours.members().end(), members.begin(), members.end(), is_same_member);
    }
    if (const auto array = theirs.get_array(); array.error() == simdjson::SUCCESS) {
        const simdjson::dom::array items = array.value_unsafe();
        return ours.is_array() &&
               std::equal(ours.items().begin(), ours.items().end(), items.begin(), items.end(), is_same);
    }
    if (theirs.is_string()) return ours.is_text() && ours.text() == theirs.get_string().value_unsafe();
    simdjson::dom::parser parser;
    return simdjson::minify(parser.parse(ours.compact()).value()) == simdjson::minify(theirs);
}

size_t depth_of(simdjson::dom::element value) {
    size_t depth = 0;
    if (value.is_object()) {
        for (const auto member : simdjson::dom::object(value)) depth = std::max(depth, depth_of(member.value));
    } else if (value.is_array()) {
        for (const auto item : simdjson::dom::array(value)) depth = std::max(depth, depth_of(item));
    } else {
        return 0;
    }
    return depth + 1;
}

}  // namespace

/// Any RLP, or transactions. What is accepted is in its one shortest form.
bool check_rlp(std::string_view input) {
    std::string copy;
    const bool is_rlp = attempt([&] { return copy_rlp(rlp::Reader(as_bytes(input)), copy), true; }).has_value();
    require(!is_rlp || copy == input);

    std::vector<std::pair<Transaction, std::string_view>> decoded;
    for (const std::string_view part : parts_of<9>(input)) {
        if (auto tx = attempt([&] { return decode_transaction(as_bytes(part)); })) decoded.emplace_back(*tx, part);
    }
    std::vector<const Transaction*> batch;
    batch.reserve(decoded.size());
    for (const auto& [tx, encoded] : decoded) batch.push_back(&tx);
    const auto senders = recover_senders(batch);
    for (size_t i = 0; i < batch.size(); ++i) require_signed_by(decoded[i].first, decoded[i].second, senders[i]);
    return is_rlp || !batch.empty();
}

/// A document agrees with simdjson's own tree, and a stream with a document, however its bytes and batches are cut.
bool check_json(std::string_view input) {
    simdjson::dom::parser parser;
    simdjson::dom::element theirs;
    const bool is_valid = parser.parse(input.begin(), input.size()).get(theirs) == simdjson::SUCCESS;
    // We take integers of over 64 bits, and simdjson does not.
    const auto is_digit = [](char byte, char /*any*/) { return byte >= '0' && byte <= '9'; };
    if (!is_valid && !std::ranges::search_n(input, 20, '0', is_digit).empty()) return compact(input).has_value();
    const bool is_too_deep = is_valid && depth_of(theirs) > JsonDocument::deepest;
    const auto whole = compact(input);
    require(whole.has_value() == (is_valid && !is_too_deep));
    if (whole) require(is_same(JsonDocument(input).root(), theirs) && is_same(JsonDocument(*whole).root(), theirs));

    const auto wholes = attempt([&] { return streamed(input, input.size(), input.size()); });
    require(wholes == attempt([&] { return streamed(input, 1 + input.size() % 7, input.size() % 5); }));
    // A stream counts its items' depth from their array.
    if (wholes && !is_too_deep) require(whole && std::ranges::contains(*wholes, *whole));
    if (whole && input.starts_with(R"({"data":[)") && whole->rfind(R"("data":[)") == 1) require(wholes.has_value());
    return whole.has_value();
}

std::map<uint64_t, std::string> rpc_results(size_t calls, std::string_view reply) {
    static CannedServer server;
    server.answer_with(reply);
    const FetchPolicy policy;
    Endpoint endpoint(NodeUrl(server.url(), "the server"), policy);
    Route route({{&endpoint}}, {});
    RpcCalls batch(route);
    std::vector<RpcCalls::Id> ids(calls);
    for (RpcCalls::Id& id : ids) id = batch.add(0, "eth_chainId", "[]");
    attempt<Retryable>([&] { return batch.exchange(Wait::for_a_reply), true; });

    std::map<uint64_t, std::string> results;
    for (const RpcCalls::Id& id : ids) {
        if (!batch.is_answered(id)) continue;
        if (const RpcAnswer answer = batch.take(id); !answer.fault)
            results.emplace(id.second, answer.result.json.compact());
    }
    return results;
}

/// No call gets a result but the one beside its own id.
bool check_rpc(std::string_view input) {
    const auto results = rpc_results(input.starts_with('[') ? 3 : 1, input);
    for (const auto& [id, result] : results) {
        const SharedJson reply(input);
        require(std::ranges::any_of(answers_in(reply), [&](Json item) {
            const Json given = item.find("id").value_or(item);
            const auto number = attempt([&] { return parse_uint64(given.is_text() ? given.text() : given.compact()); });
            return number == id && !item.find("error") &&
                   result == item.find("result").transform(&Json::compact).value_or("null");
        }));
    }
    return !results.empty();
}

}  // namespace chainkeep::fuzz
