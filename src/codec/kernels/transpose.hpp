#pragma once

#include <array>
#include <utility>

// For code that takes the instruction set of the function that it is inlined in. It takes vectors by reference, as the
// instruction set decides how they are passed by value.
#define ANY_WIDTH [[gnu::always_inline]] inline
#define UNROLLED _Pragma("GCC unroll 64")

namespace chainkeep::lanes {

/// Interleaves the first halves of two vectors, or their second halves.
template <size_t Half, class Words, size_t... Lane>
ANY_WIDTH void zip(Words& zipped, const Words& one, const Words& other, std::index_sequence<Lane...> /*lanes*/) {
    constexpr size_t width = sizeof...(Lane);
    zipped = __builtin_shufflevector(one, other, (Half * width / 2 + Lane / 2 + Lane % 2 * width)...);
}

/// Turns a vector for each message into a vector for each of their words, or back.
template <class Words, size_t Width>
ANY_WIDTH void transpose(std::array<Words, Width>& rows) {
    UNROLLED for (size_t step = 1; step < Width; step *= 2) {
        const std::array before = rows;
        UNROLLED for (size_t i = 0; i < Width / 2; ++i) {
            zip<0>(rows[2 * i], before[i], before[i + Width / 2], std::make_index_sequence<Width>());
            zip<1>(rows[2 * i + 1], before[i], before[i + Width / 2], std::make_index_sequence<Width>());
        }
    }
}

}  // namespace chainkeep::lanes
