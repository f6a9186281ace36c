#include <algorithm>
#include <limits>

#include "codec/number.hpp"
#include "execution/abi/values.hpp"

namespace chainkeep::execution::abi {
namespace {

constexpr std::string_view too_short = "the data ends too soon";

bool all_are(uint8_t wanted, const uint8_t* bytes, size_t size) {
    uint8_t difference = 0;
    for (size_t i = 0; i < size; ++i) difference |= static_cast<uint8_t>(bytes[i] ^ wanted);
    return difference == 0;
}

/// An offset or a length, or the largest number if it passes 64 bits.
uint64_t count_at(const uint8_t* word) {
    constexpr size_t high = word_size - sizeof(uint64_t);
    return all_are(0, word, high) ? uint64_from_big_endian({word + high, sizeof(uint64_t)})
                                  : std::numeric_limits<uint64_t>::max();
}

}  // namespace

std::string_view ValueChecker::check_word(const Layout& layout, const uint8_t* word) {
    const size_t padding = word_size - layout.size / 8;
    switch (layout.kind) {
        case Kind::address: return all_are(0, word, word_size - sizeof(Address)) ? "" : "an address has over 20 bytes";
        case Kind::boolean: return count_at(word) <= 1 ? "" : "a bool is neither 0 nor 1";
        case Kind::fixed_bytes:
            return all_are(0, word + layout.size, word_size - layout.size) ? "" : "bytes of a fixed size are too long";
        default:
            const bool is_negative = layout.kind == Kind::signed_integer && word[padding] >= 0x80;
            return all_are(is_negative ? 0xff : 0, word, padding) ? "" : "an integer does not fit its type";
    }
}

std::string_view ValueChecker::check(const Layout& layout, ByteView frame, size_t place) {
    if (place + layout.head_size > frame.size()) return too_short;
    if (!layout.dynamic && !layout.is_word()) return check_contents(layout, frame.subspan(place));
    if (const auto fault = spend(word_size); !fault.empty()) return fault;
    if (!layout.dynamic) return check_word(layout, &frame[place]);
    const uint64_t offset = count_at(&frame[place]);
    if (offset > frame.size() - word_size) return "an offset points outside the data";
    return check_contents(layout, frame.subspan(offset));
}

/// There is at least a word of `contents`.
std::string_view ValueChecker::check_contents(const Layout& layout, ByteView contents) {
    if (layout.kind == Kind::tuple) {
        size_t place = 0;
        for (const Layout& member : layout.components) {
            if (const auto fault = check(member, contents, place); !fault.empty()) return fault;
            place += member.head_size;
        }
        return {};
    }
    if (layout.size > 0) return check_items(layout.components.front(), layout.size, contents);

    if (const auto fault = spend(word_size); !fault.empty()) return fault;
    const uint64_t length = count_at(contents.data());
    const ByteView rest = contents.subspan(word_size);
    const bool is_array = layout.kind == Kind::array;
    if (length > rest.size() / (is_array ? layout.components.front().head_size : 1))
        return "a length reaches past the end of the data";
    return is_array ? check_items(layout.components.front(), length, rest) : spend(length);
}

std::string_view ValueChecker::check_items(const Layout& item, uint64_t count, ByteView frame) {
    for (size_t i = 0; i < count; ++i) {
        if (const auto fault = check(item, frame, i * item.head_size); !fault.empty()) return fault;
    }
    return {};
}

std::string_view ValueChecker::spend(size_t bytes) {
    if (bytes > budget_) return "offsets lead to the same data too often";
    budget_ -= bytes;
    return {};
}

}  // namespace chainkeep::execution::abi
