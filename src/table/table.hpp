#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/range.hpp"

namespace chainkeep {

enum class Layer : uint8_t { consensus, execution };

inline constexpr std::array layers{Layer::consensus, Layer::execution};

/// The layer's name, which is also its schema's.
std::string_view name_of(Layer layer);
/// What its positions are called in columns and flags: `slot` or `block`.
std::string_view unit_of(Layer layer);
/// As in `slots 100 to 199`.
std::string describe(Layer layer, Range range);

enum class Type : uint8_t {
    boolean,
    uint32,
    uint64,
    /// A uint64 that nothing keeps below 2^63.
    unbounded,
    int64,
    /// Decimal text.
    uint256,
    /// Decimal text, which may start with a minus.
    int256,
    float64,
    timestamp,
    /// A word or a line.
    text,
    /// Text of any length.
    document,
    /// Bytes of a fixed size, as lowercase `0x` text.
    hex,
    /// Bytes of any size, as lowercase `0x` text.
    bytes,
    uint64_list,
    hex_list,
};

std::string_view name_of(Type type);
/// Whether one value of it is one text.
bool is_text(Type type);

struct Column {
    std::string name;
    Type type{};
    bool nullable = false;
    std::string meaning;
};

/// What every store, and the schema page, know of a table.
struct Table {
    std::string name;
    std::string meaning;
    /// The columns that tell rows apart, in sort order.
    std::vector<std::string> key;
    std::vector<Column> columns;
    /// Its first two columns are a position and its time. The few other tables are small.
    bool by_position = false;
    /// The columns by which rows are looked up, which a database indexes.
    std::vector<std::string> lookups;
    /// Those that are looked up only within one position. Parquet has Bloom filters for the hex ones of both kinds.
    std::vector<std::string> local_lookups;
    /// It is a log, whose first column counts its rows.
    bool is_log = false;

    /// Its rows can be read by ranges of the first column.
    bool has_ranges() const { return by_position || is_log; }

    size_t index_of(std::string_view column) const;
    /// The same table with only its key and `names`, to read no more than is needed.
    Table select(std::initializer_list<std::string_view> names) const;
};

using Tables = std::vector<const Table*>;

}  // namespace chainkeep
