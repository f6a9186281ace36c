#pragma once

#include <memory>
#include <optional>
#include <span>

#include "base/error.hpp"
#include "table/rows.hpp"
#include "table/scope.hpp"

namespace chainkeep {

/// One way to ask a node: a path and, for a POST, its body; or a JSON-RPC method and its parameters.
struct Request {
    std::string path;
    std::string body;
};

/// The node no longer has, or never had, what was asked for. That is never stored as empty.
struct NotKept : Error {
    using Error::Error;
};

/// A reply is not wrong, but lacks what we need of it. Another way of asking may have that.
struct UnusableReply : BadData {
    using BadData::BadData;
};

/// Turns the bytes of one reply into rows as they come. Each call throws BadData or NotKept.
class ReplyParser {
  public:
    virtual ~ReplyParser() = default;

    virtual void feed(std::string_view bytes) = 0;
    /// Gives the reply's `payload_hash`.
    virtual std::string finish() = 0;
    /// False as long as a failure would leave nothing of this reply in the batch.
    virtual bool has_added_rows() const { return true; }
};

/// What a fetched loader asks about one position, and how it reads the answer.
class Question {
  public:
    virtual ~Question() = default;

    virtual Position position() const = 0;
    /// The same as the node that is asked counts it.
    virtual Position position_at_node() const { return position(); }
    /// The answer, where the stored rows already show it, so that no node is asked.
    virtual std::optional<std::string_view> known_reply() const { return std::nullopt; }
    /// The ways to ask it, best first. There is at least one.
    virtual std::vector<Request> requests() const = 0;
    /// The same question about another position, by which a node that is busy is told from one that lacks the answer.
    virtual Request request_at(Position /*other*/) const { return requests().front(); }
    /// The parser adds the raw row only if `scope` asks for it.
    virtual std::unique_ptr<ReplyParser> parser(const Scope& scope, Batch& batch) const = 0;
    /// Whether the answer must be the same as that for the position before, and so need not be asked for.
    virtual bool repeats(std::string_view /*reply_before*/) const { return false; }
};

using Questions = std::vector<std::unique_ptr<const Question>>;
using QuestionSpan = std::span<const std::unique_ptr<const Question>>;

}  // namespace chainkeep
