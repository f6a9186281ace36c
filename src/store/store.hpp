#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "codec/text.hpp"
#include "store/coverage.hpp"
#include "store/search.hpp"
#include "table/rows.hpp"

namespace chainkeep {

/// Goes up when an older release could no longer read or extend a store.
inline constexpr uint64_t format_version = 2;

/// A row of `store_info`.
using Setting = std::pair<std::string, std::string>;

/// What a store was created with, and keeps for good.
struct StoreInfo {
    std::string network_id;
    std::string network_name;
    uint64_t chunk_size = 0;
};

/// The right to work on a range. It ends with this object, or with its process.
class Claim {
  public:
    virtual ~Claim() = default;
};

struct Claims {
    RangeSet live;
    /// Their holders died or stalled. They hold up nobody, and are forgotten in time.
    RangeSet expired;
};

/// The ranges of each loader that a user has asked, through the store itself, to be derived again.
using Requests = std::map<std::string, RangeSet, std::less<>>;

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

/// Rows that no reader sees until they are committed. Dropping a draft drops them.
class Draft {
  public:
    virtual ~Draft() = default;

    /// Each table's rows must come in key order. They need not fit in memory together.
    virtual void add(const Rows& rows) = 0;
    /// Replaces `commit.range` in `commit.tables()` with the rows added, and records it: all of that or none.
    virtual void commit(const Commit& commit) = 0;
};

class Upgradable;

/// The tables of one layer. Any number of threads and processes may use a store at once.
class Store {
  public:
    virtual ~Store() = default;

    virtual Layer layer() const = 0;
    /// For messages: it holds no credentials.
    virtual std::string location() const = 0;

    /// Nothing until the layer has a network. Throws for a newer format.
    std::optional<StoreInfo> info();
    /// Brings the layer to the present format, from nothing if need be. It comes before any other write, and any number
    /// of processes may do it at once. With `wanted`, a layer that has no network yet gets that one.
    void migrate(const Tables& tables, const std::optional<StoreInfo>& wanted = std::nullopt);
    /// The layer has an older format, or an upgrade that was cut short, so it may lack tables until `migrate` has run.
    bool needs_upgrade();

    /// None until the layer is created.
    virtual std::vector<Setting> settings() = 0;
    /// Adds those that the layer has not.
    void add_settings(const std::vector<Setting>& added) { create({}, added); }

    /// Visits in key order the rows whose position is in `range`, all from one moment.
    virtual void scan(const Table& table, Range range, const RowVisitor& visit) = 0;
    /// Unlike a scan, it may see a commit that lands meanwhile in part. `changes` tells if one did.
    Found search(const Table& table, Search search);
    /// The same a row at a time. It may go on past the limit, until `visit` throws.
    virtual void find(const Table& table, const Search& search, const RowVisitor& visit) = 0;
    /// Reading and replacing whole tables is for the small ones that have no position.
    virtual void read_whole(const Table& table, const RowVisitor& visit) = 0;
    virtual void replace_whole(std::span<const Rows> tables) = 0;

    /// Visits the spans that overlap `range`, a stage at a time. The visitor must not use the store.
    virtual void visit_spans(std::string_view loader, Range range, const SpanVisitor& visit) = 0;
    /// The last completed span that begins before `below`.
    virtual std::optional<Span> last_completed(std::string_view loader, Stage stage, Position below) = 0;
    virtual std::vector<Checkpoint> checkpoints() = 0;

    /// Nothing if another worker holds any of the range. Claims only save work: commits are safe without them.
    virtual std::unique_ptr<Claim> claim(std::string_view loader, Range range) = 0;
    virtual Claims claims(std::string_view loader) = 0;
    virtual Requests requests() { return {}; }

    virtual std::unique_ptr<Draft> draft() = 0;

    /// Tells the store that `range` has settled, so that it may pack its rows better. None of them changes.
    /// Pieces larger than `largest_piece` bytes are left as they are.
    virtual void compact(const LoaderInfo& /*loader*/, Range /*range*/, uint64_t /*largest_piece*/,
                         const std::stop_token& /*stop*/) {}
    /// Throws, having changed nothing, if we could not create the layer with `tables`, or write to it.
    virtual void check_writable(const Tables& tables) = 0;
    /// Why each damaged part of the state tables, or of `tables` apart from their chain data, cannot be read.
    virtual std::vector<std::string> lost_records(const Tables& /*tables*/) { return {}; }
    /// Empties those parts, which makes what they recorded due again.
    virtual void drop_lost_records(const Tables& /*tables*/) {}
    /// A worker that would commit more often than this should put more chunks in each commit.
    virtual double seconds_between_commits() const { return 0; }

    std::vector<Span> spans(std::string_view loader, Range range);
    std::optional<Checkpoint> checkpoint(std::string_view loader) { return checkpoint_of(loader, checkpoints()); }
    uint64_t chunk_size();

  protected:
    /// Adds whichever of `tables`, the state tables and `settings` the layer lacks.
    virtual void create(const Tables& tables, const std::vector<Setting>& settings) = 0;
    virtual Upgradable& upgradable() = 0;

  private:
    std::atomic<uint64_t> chunk_size_ = 0;
};

struct StoreOptions {
    /// A folder, or the URL of a database.
    std::string location;
    /// For a database; empty for the default.
    std::string consensus_schema;
    std::string execution_schema;
    /// How long a database is waited for, once it has answered and before.
    double retry_seconds = 0;
    double first_contact_seconds = 0;
    std::stop_token stop;
};

/// Opens one layer of a store. Nothing is read or written yet.
std::unique_ptr<Store> open_store(const StoreOptions& options, Layer layer);

}  // namespace chainkeep
