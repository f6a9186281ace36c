#pragma once

#include "store/postgres/connection.hpp"

namespace chainkeep::postgres {

/// One layer's schema: its names, its DDL, and the plain reads and writes of a table.
class Schema {
  public:
    explicit Schema(std::string name) : name_(std::move(name)) {}

    const std::string& name() const { return name_; }
    std::string qualified(std::string_view table) const { return fmt::format(R"("{}"."{}")", name_, table); }
    std::string leases() const { return qualified(leases_name); }
    /// A statement that waits until no other transaction holds the lock of this name.
    std::string lock(std::string_view purpose) const;
    /// The same for one of several holders, which keep out only `lock`.
    std::string share_lock(std::string_view purpose) const;

    /// The comment of each table and view, by name.
    std::map<std::string, std::string> comments(Connection& connection) const;
    /// With their partitions and indexes.
    std::vector<uint64_t> sizes_in_bytes(Connection& connection, const Tables& tables) const;
    /// Creates the schema and those of `tables` that it lacks. The caller holds a transaction and the `ddl` lock.
    void create_missing(Connection& connection, const Tables& tables, std::string_view place) const;
    /// Lets each column be NULL that `tables` allow to be. It changes only the catalogue.
    void allow_nulls(Connection& connection, const Tables& tables) const;
    /// Refuses the commits of sessions that have not named their format. The caller holds a transaction and the `ddl`
    /// lock.
    void lock_out_format_1(Connection& connection) const;
    /// Throws unless the session may write, and create tables in the schema or else create the schema.
    void check_rights(Connection& connection, std::string_view place) const;

    /// With `seconds`, it fails if it takes longer.
    void select(Connection& connection, const Table& table, std::string_view clauses, const RowVisitor& visit,
                double seconds = 0) const;
    void insert(Connection& connection, const Rows& rows) const;
    /// What COPY is to fill.
    std::string copy_target(const Table& table) const;

  private:
    static constexpr std::string_view leases_name = "chainkeep_leases";

    std::string create_table(Connection& connection, const Table& table) const;

    std::string name_;
};

/// The server cuts a longer name short.
inline constexpr size_t longest_name = 63;

/// For a FROM list that has a partition's row of `pg_class` as `c`. Its range is `bounds[1]` to `bounds[2]`.
inline constexpr std::string_view partition_bounds =
    "regexp_match(pg_get_expr(c.relpartbound, 0), '([0-9]+)[^0-9]+([0-9]+)') AS bounds";

/// A statement that indexes `relation`, which is `table` or a partition of it. With no `name`, the server chooses one.
std::string create_index(const Table& table, const std::string& lookup, std::string_view relation,
                         std::string_view name = "");

/// Statements that begin a transaction, which the server ends if its client stalls.
std::string begin_transaction();

/// As in `"a", "b"`.
std::string quoted(const std::vector<std::string>& names);
/// A condition on a column. No bigint reaches `no_end`.
std::string in_range(std::string_view column, Range range);

/// All that follows the table's name in a search.
std::string clauses_of(Connection& connection, const Table& table, const Search& search);

}  // namespace chainkeep::postgres
