#pragma once

#include <cstring>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "base/time.hpp"
#include "table/table.hpp"

namespace chainkeep {

/// One column's cells, laid out as Arrow wants them so that a store can send them on without a copy.
struct Cells {
    /// Numbers side by side (a boolean is a byte, a timestamp is milliseconds), or texts end to end.
    std::string values;
    /// Where each text starts in `values`, and where the last ends.
    std::vector<int32_t> text_offsets{0};
    /// Which value starts each list, and where the last ends.
    std::vector<int32_t> list_offsets{0};
    /// In a nullable column, a byte a row: 0 for NULL.
    std::vector<uint8_t> present;

    void add_number(auto number) { values.append(reinterpret_cast<const char*>(&number), sizeof number); }
    void add_text(std::string_view text);
    void add_hex(ByteView bytes);
    /// Makes a text of what has been appended to `values`.
    void end_text();
    /// Makes the last `size` values a list.
    void end_list(size_t size);

    template <class Number>
    Number number(size_t index) const {
        Number value;
        std::memcpy(&value, &values[index * sizeof value], sizeof value);
        return value;
    }
    std::string_view text(size_t index) const {
        return std::string_view(values).substr(text_offsets[index], text_offsets[index + 1] - text_offsets[index]);
    }
};

class StoredRow;

/// Rows of one table on their way to a store, or from one.
struct Rows {
    /// Rows go to the store when they reach this size. It bounds memory, and is what a Parquet row group holds.
    static constexpr size_t full_bytes = 4 << 20;

    explicit Rows(const Table& of) : table(&of), columns(of.columns.size()) {}

    size_t size_bytes() const;
    /// `row` must have the table's columns.
    void append(const StoredRow& row);
    /// Empties the rows and keeps their memory.
    void clear();

    const Table* table;
    std::vector<Cells> columns;
    size_t count = 0;
};

/// Rows of any number of tables, which it passes on as each table's fill up.
class Batch {
  public:
    using Sink = std::function<void(const Rows&)>;

    explicit Batch(Sink sink) : sink_(std::move(sink)) {}

    template <class Of>
    void add(const Of& table, const Of::RowType& row) {
        Rows& rows = rows_of(table);
        table.append(rows, row);
        // A size costs a pass over the columns, so it is taken seldom once the rows have proved to be small.
        constexpr size_t few = 64;
        if ((rows.count < few || rows.count % few == 0) && rows.size_bytes() > Rows::full_bytes) pass_on(rows);
    }

    /// For a caller that has added a row far larger than most.
    void pass_on_if_full(const Table& table) {
        if (Rows& rows = rows_of(table); rows.size_bytes() > Rows::full_bytes) pass_on(rows);
    }
    /// Passes on what is left.
    void flush();

  private:
    Rows& rows_of(const Table& table);
    void pass_on(Rows& rows);

    Sink sink_;
    std::deque<Rows> tables_;
    Rows* last_ = nullptr;
};

/// A row read back from a store. Its texts last until the next row is read.
class StoredRow {
  public:
    virtual ~StoredRow() = default;

    virtual bool is_null(std::string_view column) const = 0;
    /// An integer, a boolean as 0 or 1, or a timestamp in seconds.
    virtual uint64_t number(std::string_view column) const = 0;
    virtual std::string_view text(std::string_view column) const = 0;
    virtual std::vector<uint64_t> numbers(std::string_view column) const = 0;
    virtual std::vector<std::string_view> texts(std::string_view column) const = 0;
    virtual int64_t signed_number(std::string_view column) const = 0;
    virtual double real_number(std::string_view column) const = 0;

    Hash hash(std::string_view column) const;
    Timestamp time(std::string_view column) const { return {static_cast<int64_t>(number(column))}; }
};

using RowVisitor = std::function<void(const StoredRow&)>;

}  // namespace chainkeep
