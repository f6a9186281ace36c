#pragma once

#include "store/clickhouse/replicas.hpp"

namespace chainkeep::clickhouse {

/// An attempt is named by the server's time, in microseconds, when it began. Its rows are refused after this long, so
/// that a worker that wakes up late can add nothing.
inline constexpr uint64_t attempt_seconds = 600;

/// One layer's two databases. `<name>` has the documented names, all but one of them views. `<name>_data` has the
/// rows, each with the attempt that wrote it; the ledger, which has the state tables and says which attempts are
/// hidden; and leases.
class Schema {
  public:
    Schema(std::string name, Layer layer) : name_(std::move(name)), layer_(layer) {}

    const std::string& name() const { return name_; }
    Layer layer() const { return layer_; }
    std::string view(std::string_view table) const { return fmt::format("`{}`.`{}`", name_, table); }
    std::string data(std::string_view table) const { return fmt::format("`{}_data`.`{}`", name_, table); }
    std::string ledger() const { return data("ledger"); }
    std::string leases() const { return data("leases"); }

    bool has_ledger(Client& client) const;
    /// The names and first key columns of the tables that have marked rows, whichever process created them.
    std::vector<Table> data_tables(Client& client) const;
    /// Throws if the user is read-only, or a name of ours is someone else's.
    void check_rights(Client& client, std::string_view place) const;
    /// Each statement can be repeated, or run by two processes at once.
    void create_missing(Client& client, Replicas& replicas, const Tables& tables, std::string_view place) const;
    /// Replaces each view, after giving its table the columns that the new one reads.
    void redefine(Client& client, Replicas& replicas, const Tables& tables) const;
    void replace_view(Client& client, Replicas& replicas, const Table& table) const;
    /// Replaces those of these tables' views, and that of the chunk rows, which were made before there were cutoffs.
    void teach_cutoffs(Client& client, Replicas& replicas, Tables tables) const;
    /// Has the ledger refuse the entries of format 1, whose head names no format.
    void lock_out_format_1(Client& client) const;
    void make_nullable(Client& client, const Table& table, const Column& column) const;

    /// A statement that records in `table` that rows are deleted which this entry of the ledger, or an earlier one,
    /// hid. It is kept in the table's definition, as a query gets that together with the table's parts.
    std::string set_swept_through(const Table& table, uint64_t sequence) const;

    /// Of columns: as a TextRow wants them, or as users see them.
    enum class Form : uint8_t { readable, shown };
    /// A query for the rows of a state table, which ends in a condition.
    std::string state_rows(const Table& table, Form form) const;

    /// Whether a 256-bit column is a UInt256. The few that beacon-indexer has as a String stay one.
    bool is_integer(const Column& column) const;

  private:
    std::map<std::string, std::string> comments(Client& client, const std::string& database) const;
    std::string column_type(const Column& column) const;
    /// The type that users see. It is beacon-indexer's where queries written for that would else fail.
    std::string shown_type(const Table& table, const Column& column) const;
    std::string shown_columns(const Table& table) const;
    std::string data_table(const Table& table, std::string_view family) const;
    std::string ledger_table(std::string_view family) const;
    std::string progress_table(std::string_view family) const;
    std::string data_view(const Table& table) const;
    /// All that follows `CREATE VIEW`, for a table of chain data or of the ledger.
    std::string view_definition(Replicas& replicas, const Table& table) const;

    std::string name_;
    Layer layer_;
};

/// As in "`a`, `b`".
std::string column_list(const Table& table);
/// The same, in the forms that a TextRow wants.
std::string readable_columns(const Table& table);
/// What stands for a row's position: a table that has none is all at 0.
std::string position_of(const Table& table);

/// A condition on the rows of `table`.
std::string in_range(const Table& table, Range range);

/// All that follows the table's name in a search.
std::string clauses_of(const Table& table, const Search& search);

}  // namespace chainkeep::clickhouse
