#pragma once

#include <stop_token>

#include "store/commit.hpp"
#include "store/reader.hpp"

namespace chainkeep {

/// Goes up when an older release could no longer read or extend a store.
inline constexpr uint64_t format_version = 2;

/// The right to work on a range. It ends with this object, or with its process.
class Claim {
  public:
    virtual ~Claim() = default;
};

/// Rows that no reader sees until they are committed. Dropping a draft drops them.
class Draft {
  public:
    virtual ~Draft() = default;

    /// Each table's rows must come in key order. They need not fit in memory together.
    virtual void add(const Rows& rows) = 0;
    /// Makes all of the commit's steps, or none. The rows go to its Replace. Throws a Conflict.
    virtual void commit(const Commit& commit) = 0;
};

/// Why a store is told that it may pack a range's rows.
struct Packing {
    enum class Rows : uint8_t {
        /// They were stored in bulk, so they are packed once and for good.
        history,
        /// They came a few at a time, and more will follow.
        head,
        /// The user has asked, so even what was taken to be packed for good is looked at again.
        all,
    };
    enum class When : uint8_t { now, if_crowded };

    Rows rows{};
    When when{};
};

/// What indexing asks of a store.
class StoreWriter {
  public:
    virtual ~StoreWriter() = default;

    virtual std::unique_ptr<Draft> draft() = 0;
    /// Nothing if another worker holds any of the range. Claims only save work: commits are safe without them.
    virtual std::unique_ptr<Claim> claim(std::string_view loader, Range range) = 0;
    /// Shows a line of text to all readers until the claim ends, or its process does.
    virtual std::unique_ptr<Claim> post_notice(std::string_view /*text*/) { return nullptr; }
    /// Tells the store that `range` has settled, so that it may lay out its rows better. None of them changes.
    virtual void pack(const LoaderInfo& /*loader*/, Range /*range*/, Packing /*why*/, const std::stop_token& /*stop*/) {
    }
    /// A worker that would commit more often than this should put more chunks in each commit.
    virtual double seconds_between_commits() const { return 0; }

    /// A commit with no rows.
    void commit(CommitStep step, InputGuard guard = {}) { draft()->commit({{std::move(step)}, std::move(guard)}); }
};

class Upgradable;

/// What creating, upgrading and mending a layer ask of a store.
class StoreAdmin {
  public:
    virtual ~StoreAdmin() = default;

    /// Adds whichever of `tables`, the state tables and `settings` the layer lacks.
    virtual void create(const Tables& tables, const std::vector<Setting>& settings) = 0;
    virtual Upgradable& upgradable() = 0;
    /// Replaces all rows of small tables that have no position.
    virtual void replace_whole(std::span<const Rows> tables) = 0;
    /// Throws, having changed nothing, if we could not create the layer with `tables`, or write to it.
    virtual void check_writable(const Tables& tables) = 0;
    /// How many more bytes fit. Nothing if the store cannot tell.
    virtual std::optional<uint64_t> free_bytes() { return std::nullopt; }
    /// Why each damaged part of the state tables, or of `tables` apart from their chain data, cannot be read.
    virtual std::vector<std::string> lost_records(const Tables& /*tables*/) { return {}; }
    /// Empties those parts, which makes what they recorded due again.
    virtual void drop_lost_records(const Tables& /*tables*/) {}

    /// Adds those that the layer has not.
    void add_settings(const std::vector<Setting>& added) { create({}, added); }
};

/// One layer of a store, in all three of its roles.
// NOLINTNEXTLINE(misc-multiple-inheritance): the roles share no state
class Store : public StoreReader, public StoreWriter, public StoreAdmin {
  public:
    /// Brings the layer to the present format, from nothing if need be. It comes before any other write, and any number
    /// of processes may do it at once. With `wanted`, a layer that has no network yet gets that one.
    void migrate(const Tables& tables, const std::optional<StoreInfo>& wanted = std::nullopt);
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
    /// For Parquet: a table is crowded once this many files wait to be merged.
    uint64_t merge_at = 1000;
};

/// Opens one layer of a store. Nothing is read or written yet.
std::unique_ptr<Store> open_store(const StoreOptions& options, Layer layer);

}  // namespace chainkeep
