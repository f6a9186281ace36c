#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "base/bytes.hpp"
#include "base/range.hpp"
#include "table/rows.hpp"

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

/// From Gloas, whether a block's payload counts is up to the next block, so beacon roots alone do not fix a range's
/// rows. These are the execution chain's head before it and after it; zeros say nothing.
struct PayloadEdges {
    Hash parent{};
    Hash last{};

    bool leads_to(const PayloadEdges& next) const {
        return last == next.parent || last == Hash{} || next.parent == Hash{};
    }
    /// The edges of this and the range that follows it together.
    PayloadEdges then(const PayloadEdges& next) const {
        return {parent == Hash{} ? next.parent : parent, next.last == Hash{} ? last : next.last};
    }

    bool operator==(const PayloadEdges&) const = default;
};

/// What ties a range to its neighbours. With no block in the range, the two hashes are the same.
struct Edges {
    /// The hash of the last block before the range.
    Hash parent{};
    /// The hash of the last block before the range's end.
    Hash last{};
    PayloadEdges payloads;

    /// Cuts the range short, so that `next` follows it or `before` leads to it.
    void end_before(const Edges& next) {
        last = next.parent;
        payloads.last = next.payloads.parent;
    }
    void begin_after(const Edges& before) {
        parent = before.last;
        payloads.parent = before.payloads.last;
    }

    bool operator==(const Edges&) const = default;
};

/// The slots whose validators are kept.
struct Snapshots {
    /// The last of each UTC day.
    bool daily = false;
    /// The first of each epoch.
    bool epoch = false;
    bool all_slots = false;

    Snapshots operator|(Snapshots other) const {
        if (all_slots || other.all_slots) return {.all_slots = true};
        return {daily || other.daily, epoch || other.epoch};
    }
    bool operator==(const Snapshots&) const = default;
};

/// How much of a range is stored.
struct Scope {
    bool raw = false;
    bool derived = false;
    /// Derived transactions have their sender.
    bool senders = false;
    Snapshots snapshots;
    /// The id of the filter that its rows are narrowed by; empty for all validators.
    std::string validators;
    /// What its rows were derived from, where the chain alone does not fix that.
    std::string inputs;

    /// It keeps this one's filter: only the store knows what two of them hold.
    Scope operator|(const Scope& other) const {
        return {raw || other.raw,
                derived || other.derived,
                senders || other.senders,
                snapshots | other.snapshots,
                validators,
                inputs};
    }
    bool operator==(const Scope&) const = default;
};

/// What a raw row keeps of its replies, one after the other, to tell damage that no root covers.
std::string payload_hash(std::initializer_list<std::string_view> replies);
/// Throws BadData unless `raw` has that.
void check_payload_hash(const StoredRow& raw, std::string_view computed);

/// A node's reply for one position, decoded and checked as far as it can be alone.
class Record {
  public:
    virtual ~Record() = default;

    virtual Link link() const = 0;
    virtual PayloadEdges payload_edges() const { return {}; }
    /// The execution block that it is, or holds.
    virtual std::optional<ExecutionBlockId> execution_block() const { return std::nullopt; }
    /// Adds its raw row and its derived rows, as far as `scope` asks.
    virtual void add_rows(Batch& batch, const Scope& scope) = 0;
};

using RecordVisitor = std::function<void(Record&)>;

/// What a loader is on any network. Each table starts with a position, and has no other owner.
struct LoaderInfo {
    std::string_view name;
    Layer layer{};
    /// Goes up when the same replies give other rows, which makes the old rows due again.
    uint32_t version = 0;
    /// Null for a loader that derives from others.
    const Table* raw = nullptr;
    /// Holds the replies that are too long for one value.
    const Table* raw_parts = nullptr;
    Tables derived;
    /// Of blocks: the column with the hash, in the raw table and in the first derived one, which has a row for each
    /// block.
    std::string_view hash_column;

    Tables tables() const {
        Tables all = derived;
        for (const Table* table : {raw, raw_parts}) {
            if (table != nullptr) all.push_back(table);
        }
        return all;
    }
    bool is_chain() const { return !hash_column.empty(); }
    bool is_raw(const Table* table) const { return table == raw || table == raw_parts; }
    /// One of the derived tables.
    const Table& table(std::string_view table_name) const {
        return **std::ranges::find(derived, table_name, &Table::name);
    }
};

/// A chain's blocks on one network: when it is due, and how its replies become rows. It does no I/O.
class Loader {
  public:
    virtual ~Loader() = default;

    virtual const LoaderInfo& info() const = 0;

    /// The positions that it can decode.
    virtual Range supported() const { return all_positions; }
    /// Why it cannot go past `supported()`.
    virtual std::string unsupported_reason() const { return {}; }

    /// Whether the rows of a block here can be known only from the block after it.
    virtual bool depends_on_child(Position /*position*/) const { return false; }

    /// The record that wrote this row of the raw table.
    virtual std::unique_ptr<Record> restore(const StoredRow& raw) const = 0;

    /// Adds the derived rows of a position that is proven to have no block.
    virtual void add_vacancy(Batch& /*batch*/, Position /*position*/) const {}
};

}  // namespace chainkeep
