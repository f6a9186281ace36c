#pragma once

#include <optional>
#include <type_traits>
#include <vector>

#include "base/bytes.hpp"
#include "codec/number.hpp"

/// Simple Serialize, as in consensus-specs `ssz/simple-serialize.md`.
///
/// A container is a struct that lists its fields once, in wire order:
///
///     void fields(this auto& self, auto&& field, const Preset& preset) {
///         field("slot", self.slot);
///         field("deposits", self.deposits, ssz::List{preset.max_deposits});
///     }
///
/// A shape says what the C++ type cannot, such as a limit known only at run time. A field that some forks lack is a
/// std::optional or holds only lists, and is named only for the forks that have it.
namespace chainkeep::ssz {

/// The C++ type says it all: an integer, an array or a container.
struct Plain {};

/// The most that a list may hold.
struct Limit {
    Limit(uint64_t most_items = 0, bool is_progressive = false) : most(most_items), progressive(is_progressive) {}

    uint64_t most;
    /// Its tree grows with its length (EIP-7916), and is not as wide as the limit.
    bool progressive;
};

/// Shapes of a ByteView.
struct ByteList {
    Limit max_bytes;
};
struct Bitlist {
    Limit max_bits;
};
struct Bitvector {
    uint64_t bits;
};

template <class Shape>
concept OfBytes = std::is_same_v<Shape, ByteList> || std::is_same_v<Shape, Bitlist> || std::is_same_v<Shape, Bitvector>;

/// The shape of a std::vector.
template <class Item = Plain>
struct List {
    Limit max_items;
    Item item{};
};

template <class Type>
concept Uint64 = std::is_same_v<Type, uint64_t> || (std::is_enum_v<Type> && sizeof(Type) == sizeof(uint64_t));

template <class Type>
concept Container = requires { typename Type::IsContainer; };

/// The base of every container.
struct Fields {
    using IsContainer = void;

    /// A container hides this to say at which forks its tree is progressive (EIP-7495).
    static bool is_progressive(const auto& /*preset*/) { return false; }
};

/// Calls `visit(name, member, shape)` for each field.
void each_field(Container auto& container, const auto& preset, auto&& visit) {
    container.fields(
        [&]<class Shape = Plain>(std::string_view name, auto& member, Shape shape = {}) { visit(name, member, shape); },
        preset);
}

void check_limit(uint64_t count, Limit limit, std::string_view unit);

/// Each throws BadData unless the bytes are a value of the shape.
void check(ByteView bytes, ByteList shape);
void check(ByteView bytes, Bitlist shape);
void check(ByteView bytes, Bitvector shape);

inline bool bit_at(ByteView bits, uint64_t index) {
    return (bits[index / 8] >> index % 8 & 1) != 0;
}

/// The length of a checked bitlist: its last set bit only marks the end.
uint64_t bit_count(ByteView bitlist);

}  // namespace chainkeep::ssz
