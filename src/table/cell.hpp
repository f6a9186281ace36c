#pragma once

#include <optional>
#include <span>
#include <string>
#include <type_traits>

#include "codec/number.hpp"
#include "table/rows.hpp"

namespace chainkeep {

/// Text that may be long.
struct Document {
    std::string text;
};

/// A node's reply, which is kept as it is if it is text, and else as hex.
struct Payload {
    std::string_view bytes;
    bool is_binary = false;
};

/// A 64-bit number that its author may choose freely, and so may be too large for a signed column.
enum class Unbounded : uint64_t {};

constexpr Unbounded unbounded(auto number) {
    return static_cast<Unbounded>(number);
}
constexpr std::optional<Unbounded> unbounded(std::optional<uint64_t> number) {
    return number ? std::optional(Unbounded{*number}) : std::nullopt;
}

/// A 256-bit number that is no amount, and so has no float beside it.
struct Identifier {
    Uint256 value;
};

/// How a C++ value becomes a cell: the column's type, and how to add one.
template <class Value>
struct Cell;

template <Type ColumnType, class Stored>
struct NumberCell {
    static constexpr Type type = ColumnType;
    static void add(Cells& cells, auto value) { cells.add_number(static_cast<Stored>(value)); }
};

template <>
struct Cell<bool> : NumberCell<Type::boolean, uint8_t> {};
template <>
struct Cell<uint32_t> : NumberCell<Type::uint32, uint32_t> {};
template <>
struct Cell<uint64_t> : NumberCell<Type::uint64, uint64_t> {};
template <>
struct Cell<int64_t> : NumberCell<Type::int64, int64_t> {};
template <>
struct Cell<double> : NumberCell<Type::float64, double> {};
template <>
struct Cell<Unbounded> : NumberCell<Type::unbounded, uint64_t> {};
template <class Enum>
    requires std::is_enum_v<Enum>
struct Cell<Enum> : Cell<uint64_t> {};

template <>
struct Cell<Timestamp> {
    static constexpr Type type = Type::timestamp;
    static void add(Cells& cells, Timestamp time) { cells.add_number(time.unix_seconds * 1000); }
};

template <>
struct Cell<Uint256> {
    static constexpr Type type = Type::uint256;
    static void add(Cells& cells, const Uint256& value) {
        value.append_decimal(cells.values);
        cells.end_text();
    }
};

template <>
struct Cell<Identifier> : Cell<Uint256> {
    static void add(Cells& cells, const Identifier& id) { Cell<Uint256>::add(cells, id.value); }
};

template <>
struct Cell<std::string_view> {
    static constexpr Type type = Type::text;
    static void add(Cells& cells, std::string_view text) { cells.add_text(text); }
};
template <>
struct Cell<std::string> : Cell<std::string_view> {};

template <>
struct Cell<Document> {
    static constexpr Type type = Type::document;
    static void add(Cells& cells, const Document& document) { cells.add_text(document.text); }
};

template <>
struct Cell<Payload> {
    static constexpr Type type = Type::document;
    static void add(Cells& cells, Payload payload) {
        payload.is_binary ? cells.add_hex(as_bytes(payload.bytes)) : cells.add_text(payload.bytes);
    }
};

template <>
struct Cell<ByteView> {
    static constexpr Type type = Type::bytes;
    static void add(Cells& cells, ByteView bytes) { cells.add_hex(bytes); }
};
template <size_t Size>
struct Cell<FixedBytes<Size>> : Cell<ByteView> {
    static constexpr Type type = Type::hex;
};

template <class Item>
struct Cell<std::span<const Item>> {
    static constexpr Type type = Cell<Item>::type == Type::uint64 ? Type::uint64_list : Type::hex_list;
    static void add(Cells& cells, std::span<const Item> items) {
        for (const Item& item : items) Cell<Item>::add(cells, item);
        cells.end_list(items.size());
    }
};

template <class Value>
struct Cell<std::optional<Value>> {
    static constexpr Type type = Cell<Value>::type;
    static constexpr bool nullable = true;
    static void add(Cells& cells, const std::optional<Value>& value) {
        cells.present.push_back(value ? 1 : 0);
        if (value) return Cell<Value>::add(cells, *value);
        // A NULL still takes a place.
        if constexpr (std::is_scalar_v<Value> || type == Type::timestamp) {
            Cell<Value>::add(cells, Value{});
        } else {
            cells.add_text({});
        }
    }
};

}  // namespace chainkeep
