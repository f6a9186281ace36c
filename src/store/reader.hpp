#pragma once

#include <atomic>

#include "codec/text.hpp"
#include "store/records.hpp"
#include "store/search.hpp"
#include "table/loader.hpp"

namespace chainkeep {

/// A file of the store is not what was written.
struct Unreadable : Error {
    Unreadable(std::string_view path, std::string_view why)
        : Error("cannot read {}: {}; chainkeep verify prints the command that mends it", path, excerpt(why)),
          cause(fmt::format("cannot read {}: {}", path, excerpt(why))) {}

    std::string cause;
    /// The rows that it held. Only a commit that replaces them all can get past it.
    std::string table;
    Range range;
};

/// Reads the tables of one layer. A read never holds up a writer, and it may see a commit that lands meanwhile in part.
/// `changes` tells whether one did.
class TableReader {
  public:
    virtual ~TableReader() = default;

    virtual Layer layer() const = 0;
    /// Visits the rows that `search` finds. It may go on past the limit, until `visit` throws.
    virtual void find(const Table& table, const Search& search, const RowVisitor& visit) = 0;
    /// Visits in key order the rows whose position is in `range`, however many they are.
    virtual void scan(const Table& table, Range range, const RowVisitor& visit) { find(table, {range}, visit); }
    /// Visits, in any order, all rows of a table that has no positions.
    virtual void read_whole(const Table& table, const RowVisitor& visit) { find(table, {}, visit); }

    Found search(const Table& table, Search search);
};

/// Reads the state tables too. Only `recount` and a wide range of spans cost more on a larger store.
class StateReader : public TableReader {
  public:
    /// Visits the spans that overlap `range`, a stage at a time and in order. The visitor must not use the store.
    virtual void visit_spans(const LoaderInfo& loader, Range range, const SpanVisitor& visit) = 0;

    std::vector<Span> spans(const LoaderInfo& loader, Range range);
    /// The last completed span that begins before `below`.
    std::optional<Span> last_completed(const LoaderInfo& loader, Stage stage, Position below);

    Coverage coverage();
    /// The coverage that all the spans add up to, which is the same unless someone has edited a state table.
    Coverage recount();

    std::vector<Checkpoint> checkpoints();
    std::optional<Checkpoint> checkpoint(std::string_view loader) { return checkpoint_of(loader, checkpoints()); }

    /// The id of the last entry of `changes`, or 0.
    uint64_t last_change();
    /// The entries after that one which replaced rows, or removed them for any reason.
    std::vector<Change> rewrites_since(uint64_t change);
};

/// A row of `store_info`.
using Setting = std::pair<std::string, std::string>;

/// What a store was created with, and keeps for good.
struct StoreInfo {
    std::string network_id;
    std::string network_name;
    uint64_t chunk_size = 0;
};

struct Claims {
    RangeSet live;
    /// Their holders died or stalled. They hold up nobody, and are forgotten in time.
    RangeSet expired;
};

/// The ranges of each loader that a user has asked, through the store itself, to be derived again.
using Requests = std::map<std::string, RangeSet, std::less<>>;

/// All that can be read of one layer of a store. Any number of threads and processes may use it at once.
class StoreReader : public StateReader {
  public:
    /// For messages: it holds no credentials.
    virtual std::string location() const = 0;
    /// None until the layer is created.
    virtual std::vector<Setting> settings() = 0;
    virtual Claims claims(std::string_view loader) = 0;
    virtual Requests requests() { return {}; }
    /// What the processes that are alive have posted, in any order.
    virtual std::vector<std::string> notices() { return {}; }
    /// The space that each of `tables` takes.
    virtual std::vector<uint64_t> sizes_in_bytes(const Tables& tables) { return std::vector<uint64_t>(tables.size()); }

    /// Nothing until the layer has a network. Throws for a newer format.
    std::optional<StoreInfo> info();
    uint64_t chunk_size();
    /// The layer has an older format, or an upgrade that was cut short, so it may lack tables until it is migrated.
    bool needs_upgrade();

  private:
    std::atomic<uint64_t> chunk_size_ = 0;
};

}  // namespace chainkeep
