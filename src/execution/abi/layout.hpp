#pragma once

#include "execution/abi/event.hpp"

namespace chainkeep::execution::abi {

inline constexpr size_t word_size = 32;

/// What one event may have.
namespace limit {
/// Of arrays and tuples inside each other. Every walk over a value recurses by its type, and so no deeper than this.
inline constexpr size_t nesting = 16;
/// The members of tuples count too.
inline constexpr size_t parameters = 1000;
inline constexpr size_t columns = 200;
inline constexpr size_t indexed = 3;
/// The size of a tuple or an array of fixed length, without what its offsets point to.
inline constexpr size_t static_bytes = 1 << 20;
inline constexpr size_t name_length = 255;
}  // namespace limit

/// A type with the sizes that its encoding has. No value takes less than a word.
struct Layout {
    Kind kind{};
    /// As in Parameter.
    uint64_t size = 0;
    /// Its place in a tuple or an array holds an offset, and the value is elsewhere.
    bool dynamic = false;
    /// The bytes of that place.
    size_t head_size = word_size;
    std::vector<Layout> components;

    /// Whether its value is one word, which a topic holds as it is and not as a hash.
    bool is_word() const { return !dynamic && components.empty(); }
};

/// Throws UsageError if the type is empty or too large.
Layout layout_of(const Parameter& parameter);

/// An integer of over 64 bits.
inline bool is_wide(Kind kind, uint64_t size) {
    return (kind == Kind::unsigned_integer || kind == Kind::signed_integer) && size > 64;
}

inline bool is_identifier_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '$';
}

/// Throws UsageError if the event passes a limit, or has a name that its signature could not hold.
void check_event(const Event& event);

}  // namespace chainkeep::execution::abi
