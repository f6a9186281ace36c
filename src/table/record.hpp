#pragma once

#include <functional>
#include <optional>

#include "base/bytes.hpp"
#include "base/range.hpp"
#include "table/rows.hpp"
#include "table/scope.hpp"

namespace chainkeep {

/// A block's place in its chain.
struct Link {
    Position position = 0;
    Hash hash{};
    Hash parent{};
};

/// What both layers know of an execution block.
struct ExecutionBlockId {
    uint64_t number = 0;
    Hash hash{};
};

/// What ties a range to its neighbours.
struct Edges {
    /// The hash of the last block before the range.
    Hash parent{};
    /// The hash of the last block before the range's end. With no block in the range, it is `parent`.
    Hash last{};
    /// Where those alone do not fix a range's rows, its loader carries a second hash from block to block. These are its
    /// values before the range and after it. Zeros say nothing.
    Hash carried_in{};
    Hash carried_out{};

    /// The edges of this range and the one that follows it together.
    Edges then(const Edges& next) const {
        return {parent, next.last, carried_in == Hash{} ? next.carried_in : carried_in,
                next.carried_out == Hash{} ? carried_out : next.carried_out};
    }
    /// Cuts the range short, so that `next` follows it or `before` leads to it.
    void end_before(const Edges& next) { std::tie(last, carried_out) = std::tie(next.parent, next.carried_in); }
    void begin_after(const Edges& before) { std::tie(parent, carried_in) = std::tie(before.last, before.carried_out); }

    bool operator==(const Edges&) const = default;
};

/// A source's reply for one position of a chain, decoded and checked as far as it can be alone.
class Record {
  public:
    virtual ~Record() = default;

    virtual Link link() const = 0;
    virtual Edges edges() const { return {link().parent, link().hash}; }
    /// The block that the other layer has too, which this one is or holds.
    virtual std::optional<ExecutionBlockId> shared_block() const { return std::nullopt; }
    /// Adds its raw row and its derived rows, as far as `scope` asks.
    virtual void add_rows(Batch& batch, const Scope& scope) = 0;
};

using RecordVisitor = std::function<void(Record&)>;

/// What a raw row keeps of its replies, one after the other, to tell damage that no root covers.
std::string payload_hash(std::initializer_list<std::string_view> replies);
/// Throws BadData unless `raw` has that.
void check_payload_hash(const StoredRow& raw, std::string_view computed);

}  // namespace chainkeep
