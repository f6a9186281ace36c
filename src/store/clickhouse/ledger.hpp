#pragma once

#include <mutex>

#include "store/bookkeeping.hpp"
#include "store/clickhouse/cutoff.hpp"
#include "store/clickhouse/schema.hpp"
#include "store/state_tables.hpp"

namespace chainkeep::clickhouse {

/// The rows that one attempt wrote in a range.
struct Mark {
    uint64_t attempt = 0;
    Range range;
    /// Of an open attempt: a random number by which its writer knows it.
    uint64_t owner = 0;
    /// Of a superseded one: the entry that hid it, and a time by the server's clock when that entry had landed.
    /// An open attempt has an entry only if a cutoff overtook it. It can then never be closed.
    uint64_t sequence = 0;
    uint64_t seen_at = 0;
};

/// The ledger's one row about itself.
struct Head {
    uint64_t sequence = 0;
    uint64_t last_attempt = 0;
    uint64_t last_change = 0;
    uint64_t last_reorg = 0;
    /// Both kinds are hidden from readers: these are not committed, and those have been replaced.
    std::vector<Mark> open;
    std::vector<Mark> superseded;
    /// The server's clock when this was read, but after that of every earlier entry.
    uint64_t now_microseconds = 0;
    /// The layer's format as of this entry; 0 until it has one.
    uint64_t format = 0;
    std::vector<Cutoff> cutoffs;

    bool is_open(uint64_t attempt) const;
    uint64_t age_seconds(uint64_t attempt) const;
};

/// The next step of the ledger.
class Entry {
  public:
    explicit Entry(Head last) : head(std::move(last)) {}

    /// Each takes the place of the row with its key.
    void put(const Rows& rows) { add(rows, Effect::put); }
    void erase(const Rows& rows) { add(rows, Effect::erase); }
    /// Adds what a commit changes in the state tables, and hides what it expires.
    void record(Bookkeeping books, const StateTables& tables, uint64_t chunk_size);

    /// As JSONEachRow.
    std::string to_json() const;

    Head head;

  private:
    enum class Effect : uint8_t { put, erase };

    void add(const Rows& rows, Effect effect);
    void cut_off(const Bookkeeping& books, uint64_t chunk_size);

    std::vector<std::string> rows_;
};

/// ClickHouse has no transactions, but one insert of one block is atomic, and of several inserts with the same
/// deduplication token only the first counts. With the step's number as the token, that is a compare-and-set.
class Ledger {
  public:
    Ledger(Client& client, const Schema& schema, Replicas& replicas)
        : client_(client), schema_(schema), replicas_(replicas), tables_(state_tables(schema.layer())) {}

    /// Lets `change` fill the next entry and offers it, until `change` returns false. It must do so once it finds its
    /// change made: that is the only way to know, as an insert that lost, or whose reply was lost, looks like any
    /// other.
    void update(const std::function<bool(Entry&)>& change);

    /// Throws unless the server drops an insert whose token is spent, which a profile can turn off.
    void check_deduplication() const;

    Head head() const;
    std::vector<Setting> settings() const;
    /// Visits rows of a state table. `clauses` goes on from a condition.
    void select(const Table& table, std::string_view clauses, const RowVisitor& visit) const;
    /// Visits rows of the table of `stage`.
    void select_spans(std::string_view loader, Stage stage, Range range, uint64_t chunk_size,
                      const RowVisitor& visit) const;

  private:
    /// The head, on a server that has every entry up to it, and all that had landed before the call.
    Head latest_head() const;

    Client& client_;
    const Schema& schema_;
    Replicas& replicas_;
    const StateTables& tables_;
    /// This process's threads need not race each other.
    std::mutex mutex_;
};

}  // namespace chainkeep::clickhouse
