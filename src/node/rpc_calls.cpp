#include "node/rpc_calls.hpp"

#include <charconv>

#include <fmt/ranges.h>

#include "base/stop.hpp"
#include "codec/json.hpp"

namespace chainkeep {
namespace {

/// A larger reply saves nothing more, and holds up its first block.
constexpr size_t batch_reply_bytes = 1 << 20;

template <class Integer>
std::optional<Integer> integer_in(Json number) {
    const std::string json = number.is_text() ? std::string(number.text()) : number.compact();
    Integer value = 0;
    const auto [end, error] = std::from_chars(json.data(), json.data() + json.size(), value);
    return error == std::errc{} && end == json.data() + json.size() ? std::optional(value) : std::nullopt;
}

bool is_about_logs(std::optional<RpcFault> fault) {
    return fault == RpcFault::too_wide || fault == RpcFault::too_many;
}

RpcAnswer error_answer(int64_t code, std::string_view words, const NodeUrl& url) {
    return {.fault = classify(code, words), .error = url.quote(words)};
}

/// Each answer with its call. An error that names no call is about the whole request, and so has one only if that
/// request was a single call.
using Answers = std::vector<std::pair<std::optional<RpcCalls::Id>, RpcAnswer>>;

Answers match_answers(std::map<uint64_t, RpcCalls::Id> waiting, HttpReply& reply, const Endpoint& endpoint) {
    const auto only_call = waiting.size() == 1 ? std::optional(waiting.begin()->second) : std::nullopt;
    if (reply.status != 200)
        return {{only_call, {.fault = classify(reply.status, reply.body), .error = endpoint.describe(reply)}}};
    Answers answers;
    const SharedJson body(std::move(reply.body));
    for (const Json& item : answers_in(body)) {
        RpcAnswer answer = answer_of(body.part(item), endpoint.url());
        // No call has the serial number 0.
        const auto id = waiting.extract(item.find("id").and_then(integer_in<uint64_t>).value_or(0));
        if (!id && !answer.fault) throw BadData("a reply has an id that was not asked for, or has it twice");
        answers.emplace_back(id ? id.mapped() : only_call, std::move(answer));
    }
    return answers;
}

}  // namespace

RpcAnswer answer_of(const SharedJson& reply, const NodeUrl& url) {
    if (const auto error = reply.json.find("error")) {
        const auto code = error->is_object() ? error->find("code") : std::nullopt;
        return error_answer(code ? integer_in<int64_t>(*code).value_or(0) : 0, "error " + error->compact(), url);
    }
    const Json* result = reply.json.find_even_null("result");
    if (result == nullptr) throw BadData("a reply has neither result nor error");
    return {.result = reply.part(*result)};
}

std::span<const Json> answers_in(const SharedJson& reply) {
    return reply.json.is_array() ? reply.json.items() : std::span(&reply.json, 1);
}

SharedJson RpcAnswer::value() && {
    if (fault) throw Retryable("{}", error);
    if (is_null()) throw Retryable("it answers null");
    return std::move(result);
}

RpcCalls::Id RpcCalls::add(Position position, std::string_view method, std::string_view params, size_t expected_bytes) {
    const Id id{position, ++last_serial_};
    calls_.emplace(
        id, Call{std::string(method),
                 fmt::format(R"({{"jsonrpc":"2.0","id":{},"method":"{}","params":{}}})", id.second, method, params),
                 expected_bytes});
    unsent_.insert(id);
    return id;
}

RpcAnswer RpcCalls::take(Id id) {
    return std::move(*calls_.extract(id).mapped().answer);
}

void RpcCalls::forget(Position position) {
    calls_.erase(calls_.lower_bound({position, 0}), calls_.lower_bound({position + 1, 0}));
    unsent_.erase(unsent_.lower_bound({position, 0}), unsent_.lower_bound({position + 1, 0}));
}

void RpcCalls::exchange(Wait wait) {
    for (;;) {
        while (under_way_.size() < route_.endpoint().window() && send_batch(wait)) {
        }
        Transfer::advance_all(route_.stop());
        if (receive_finished() || wait == Wait::not_at_all) return;
        Transfer::wait_for_any();
    }
}

bool RpcCalls::send_batch(Wait wait) {
    const size_t limit = route_.endpoint().batch_limit();
    std::map<uint64_t, Id> ids;
    std::vector<std::string_view> texts;
    size_t bytes = 0;
    auto next = unsent_.begin();
    for (; next != unsent_.end() && ids.size() < limit && bytes < batch_reply_bytes; ++next) {
        ids.emplace(next->second, *next);
        texts.emplace_back(calls_.at(*next).text);
        bytes += calls_.at(*next).expected_bytes;
    }
    if (ids.empty() || (wait == Wait::not_at_all && ids.size() < limit && bytes < batch_reply_bytes)) return false;

    // One call goes bare, as some endpoints take no batch at all.
    std::string body = texts.size() == 1 ? std::string(texts.front()) : fmt::format("[{}]", fmt::join(texts, ","));
    auto transfer = route_.send({.headers = {"Content-Type: application/json", "Expect:"},
                                 .body = std::move(body),
                                 .calls = texts.size(),
                                 .method = calls_.at(*unsent_.begin()).method},
                                wait == Wait::for_a_reply && under_way_.empty() ? WhenFull::wait : WhenFull::skip);
    if (!transfer) return false;
    under_way_.push_back({std::move(ids), std::move(*transfer)});
    unsent_.erase(unsent_.begin(), next);
    return true;
}

/// Batches that failed together count as one failure.
bool RpcCalls::receive_finished() {
    bool any = false;
    std::optional<std::string> failure;
    for (auto sent = under_way_.begin(); sent != under_way_.end();) {
        if (!sent->transfer.done()) {
            ++sent;
            continue;
        }
        any = true;
        try {
            receive(std::move(*sent));
        } catch (const Retryable& error) {
            failure = error.what();
        }
        sent = under_way_.erase(sent);
    }
    if (failure) throw Retryable("{}", *failure);
    return any;
}

void RpcCalls::receive(Sent sent) {
    // Until a call has its answer it counts as unsent, however this ends.
    for (const auto& [serial, id] : sent.ids) {
        if (calls_.contains(id)) unsent_.insert(id);
    }
    try {
        settle(sent.ids, route_.endpoint().receive(std::move(sent.transfer), route_.stop()));
    } catch (const NotNow& refusal) {
        const RpcFault fault = classify(0, refusal.reply.body);
        if (is_about_logs(fault)) return refuse_logs(sent.ids, {.fault = fault, .error = refusal.what()});
        route_.endpoint().batches.note(sent.ids.size(), BatchLimit::Outcome::failed);
        throw;
    } catch (const Retryable&) {
        route_.endpoint().batches.note(sent.ids.size(), BatchLimit::Outcome::failed);
        throw;
    }
}

void RpcCalls::settle(const std::map<uint64_t, Id>& ids, HttpReply reply) {
    Endpoint& endpoint = route_.endpoint();
    const size_t size = ids.size();
    std::optional<std::string> rate_limit;
    size_t answered = 0;
    auto refusal = BatchLimit::Outcome::failed;
    for (auto& [id, answer] : match_answers(ids, reply, endpoint)) {
        if (!id && is_about_logs(answer.fault)) return refuse_logs(ids, answer);
        if (answer.fault == RpcFault::too_large) refusal = BatchLimit::Outcome::too_large;
        if (answer.fault == RpcFault::rate_limited) {
            rate_limit = answer.error;
        } else if (id && (answer.fault != RpcFault::too_large || size == 1)) {
            ++answered;
            if (unsent_.erase(*id) > 0) calls_.at(*id).answer = std::move(answer);
        }
    }
    if (rate_limit) {
        endpoint.note_trouble(reply);
        throw Retryable("{}", *rate_limit);
    }
    if (answered == 0 && size == 1) throw BadData("the reply answers no call");
    endpoint.batches.note(size, answered >= size ? BatchLimit::Outcome::taken : refusal);
}

/// Some providers refuse a range of logs without naming the call, or for the whole batch. The other calls stay unsent.
void RpcCalls::refuse_logs(const std::map<uint64_t, Id>& ids, const RpcAnswer& refusal) {
    size_t refused = 0;
    for (const Id& id : ids | std::views::values) {
        if (unsent_.contains(id) && calls_.at(id).method == "eth_getLogs") {
            refused += unsent_.erase(id);
            calls_.at(id).answer = refusal;
        }
    }
    if (refused == 0) throw Retryable("{}", refusal.error);
}

RpcAnswer call(Route& route, std::string_view method, std::string_view params) {
    RpcCalls calls(route);
    const RpcCalls::Id id = calls.add(0, method, params);
    while (!calls.is_answered(id)) calls.exchange(Wait::for_a_reply);
    return calls.take(id);
}

}  // namespace chainkeep
