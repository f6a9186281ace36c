#pragma once

#include <list>
#include <map>
#include <set>

#include "codec/json.hpp"
#include "node/route.hpp"
#include "node/rpc_error.hpp"

namespace chainkeep {

/// A node's answer to one call.
struct RpcAnswer {
    SharedJson result;
    std::optional<RpcFault> fault;
    /// The error's code and words, fit for a message.
    std::string error;

    bool is_null() const { return !fault && result.json.is_null(); }
    /// Older nodes say that they lack something with a null or a vague error.
    bool is_missing() const { return is_null() || fault == RpcFault::pruned || fault == RpcFault::not_found; }
    /// Throws Retryable for an error or a null.
    SharedJson value() &&;
};

enum class Wait : uint8_t { not_at_all, for_a_reply };

/// JSON-RPC calls to a route's present endpoint, sent in batches as large as it takes. What it refuses for size is
/// sent again in smaller ones.
class RpcCalls {
  public:
    /// The position that the call is for, so that the earliest go first, and a serial number.
    using Id = std::pair<Position, uint64_t>;

    explicit RpcCalls(Route& route) : route_(route) {}

    /// `params` is JSON. A guess at the reply's size keeps the reply to a whole batch small.
    Id add(Position position, std::string_view method, std::string_view params, size_t expected_bytes = 0);
    bool is_answered(Id id) const { return calls_.at(id).answer.has_value(); }
    RpcAnswer take(Id id);
    void forget(Position position);

    /// Sends the batches that are full, and reads the replies that have come. If it is to wait, it sends the rest too,
    /// and returns only after a reply. Throws Retryable, and then still holds every call.
    void exchange(Wait wait);

  private:
    struct Call {
        std::string method;
        std::string text;
        size_t expected_bytes;
        std::optional<RpcAnswer> answer;
    };
    struct Sent {
        std::map<uint64_t, Id> ids;
        Transfer transfer;
    };

    bool send_batch(Wait wait);
    bool receive_finished();
    void receive(Sent sent);
    void settle(const std::map<uint64_t, Id>& ids, HttpReply reply);
    void refuse_logs(const std::map<uint64_t, Id>& ids, const RpcAnswer& refusal);

    Route& route_;
    uint64_t last_serial_ = 0;
    std::map<Id, Call> calls_;
    std::set<Id> unsent_;
    std::list<Sent> under_way_;
};

/// Reads one answer. Throws BadData.
RpcAnswer answer_of(const SharedJson& reply, const NodeUrl& url);

/// The answers in a reply, whether or not it is a batch.
std::span<const Json> answers_in(const SharedJson& reply);

/// One call, waited for. Throws Retryable if no answer comes.
RpcAnswer call(Route& route, std::string_view method, std::string_view params);

}  // namespace chainkeep
