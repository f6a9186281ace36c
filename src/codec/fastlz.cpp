#include "codec/fastlz.hpp"

#include <utility>

namespace chainkeep {
namespace {

constexpr unsigned hash_bits = 13;
constexpr size_t farthest_match = 8191;
/// No match starts in this many bytes at the end.
constexpr size_t tail = 13;
/// Nor does one reach into this many.
constexpr size_t unmatched_tail = 4;

/// A run of up to 32 literals has one byte before it.
size_t literals_size(size_t count) {
    return count + (count + 31) / 32;
}

/// A match is cut into pieces of 262 bytes, which take three bytes each. A short last piece takes two.
size_t match_size(size_t length) {
    const size_t beyond_least = length - 1;
    return 3 * (beyond_least / 262) + (beyond_least % 262 < 6 ? 2 : 3);
}

}  // namespace

size_t fastlz_size(ByteView input) {
    const auto triple_at = [&](size_t at) -> uint32_t { return input[at] | input[at + 1] << 8 | input[at + 2] << 16; };
    std::array<uint32_t, 1 << hash_bits> last_seen{};
    // Gives where the last triple with the same hash was.
    const auto remember = [&](size_t at) -> size_t {
        return std::exchange(last_seen[triple_at(at) * 2'654'435'769U >> (32 - hash_bits)], static_cast<uint32_t>(at));
    };

    size_t size = 0;
    size_t written = 0;
    for (size_t at = 2; at + 1 + tail < input.size();) {
        const size_t earlier = remember(at);
        if (at - earlier > farthest_match || triple_at(earlier) != triple_at(at)) {
            ++at;
            continue;
        }
        // FastLZ counts from the end of the triple, and includes the first byte that differs.
        size_t length = 0;
        for (bool same = true; same && at + 3 + length + unmatched_tail < input.size(); ++length)
            same = input[earlier + 3 + length] == input[at + 3 + length];
        size += literals_size(at - written) + match_size(length);
        remember(at + length);
        remember(at + length + 1);
        written = at += length + 2;
    }
    return size + literals_size(input.size() - written);
}

}  // namespace chainkeep
