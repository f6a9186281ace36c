// SHA-256, as in FIPS 180-4, of the 64 bytes that two nodes of a Merkle tree make.

#include "codec/kernels/lanes.hpp"

#ifdef __x86_64__
#include <algorithm>
#include <bit>
#include <cstring>

#include <immintrin.h>

#include "codec/kernels/transpose.hpp"

#define AVX512 [[gnu::target("avx512f,avx512bw,avx512vl")]]
#define SHA_NI [[gnu::target("sha,sse4.1")]]

namespace chainkeep::lanes {
namespace {

constexpr size_t sha256_width = VectorKernels::sha256_width;

using Words32 [[gnu::vector_size(4 * sha256_width)]] = uint32_t;

/// The first 32 bits of the fraction of a root of each prime in turn, which is how the standard gets its constants.
template <size_t Count>
consteval std::array<uint32_t, Count> prime_root_fractions(int degree) {
    std::array<uint32_t, Count> fractions{};
    uint32_t prime = 1;
    for (uint32_t& fraction : fractions) {
        for (uint32_t divisor = 0; divisor != prime;) {
            ++prime;
            for (divisor = 2; prime % divisor != 0;) ++divisor;
        }
        uint64_t root = 0;
        for (uint64_t bit = uint64_t{1} << 35; bit != 0; bit >>= 1) {
            __uint128_t power = 1;
            for (int i = 0; i < degree; ++i) power *= root | bit;
            if (power <= __uint128_t{prime} << 32 * degree) root |= bit;
        }
        fraction = static_cast<uint32_t>(root);
    }
    return fractions;
}

constexpr auto sha256_start = prime_root_fractions<8>(2);
constexpr auto sha256_constants = prime_root_fractions<64>(3);

/// A 64-byte message is always followed by the same block of padding, so its schedule is known.
constexpr auto padding_schedule = [] {
    std::array<uint32_t, 64> w{0x80000000};
    w[15] = 512;
    for (size_t i = 16; i < w.size(); ++i) {
        w[i] = w[i - 16] + (std::rotr(w[i - 15], 7) ^ std::rotr(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
               (std::rotr(w[i - 2], 17) ^ std::rotr(w[i - 2], 19) ^ w[i - 2] >> 10);
    }
    return w;
}();

using Sha256State = std::array<Words32, 8>;

AVX512 inline Words32 rotate_right(Words32 words, int bits) {
    return words >> bits | words << (32 - bits);
}

AVX512 inline Words32 swap_bytes(Words32 words) {
    return (rotate_right(words, 24) & 0x00ff00ff) | (rotate_right(words, 8) & 0xff00ff00);
}

AVX512 inline void sha256_round(Sha256State& state, Words32 input) {
    const auto [a, b, c, d, e, f, g, h] = state;
    const Words32 first =
        h + (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25)) + ((e & f) ^ (~e & g)) + input;
    const Words32 second =
        (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    state = {first + second, a, b, c, d + first, e, f, g};
}

AVX512 inline Sha256State sha256_of_block(std::array<Words32, 16>& w) {
    Sha256State state;
    UNROLLED for (size_t i = 0; i < 8; ++i) state[i] = Words32{} + sha256_start[i];
    UNROLLED for (size_t i = 0; i < 64; ++i) {
        if (i >= 16) {
            const Words32 x = w[(i - 15) % 16];
            const Words32 y = w[(i - 2) % 16];
            w[i % 16] += (rotate_right(x, 7) ^ rotate_right(x, 18) ^ x >> 3) + w[(i - 7) % 16] +
                         (rotate_right(y, 17) ^ rotate_right(y, 19) ^ y >> 10);
        }
        sha256_round(state, w[i % 16] + sha256_constants[i]);
    }
    Sha256State result;
    UNROLLED for (size_t i = 0; i < 8; ++i) result[i] = state[i] += sha256_start[i];
    UNROLLED for (size_t i = 0; i < 64; ++i)
        sha256_round(state, Words32{} + (padding_schedule[i] + sha256_constants[i]));
    UNROLLED for (size_t i = 0; i < 8; ++i) result[i] += state[i];
    return result;
}

using FourWords [[gnu::vector_size(16)]] = uint32_t;

SHA_NI inline FourWords four_from(const void* first) {
    FourWords words;
    std::memcpy(&words, first, sizeof words);
    return words;
}

SHA_NI inline __m128i as_register(FourWords words) {
    return reinterpret_cast<__m128i>(words);
}

SHA_NI inline FourWords as_words(__m128i bits) {
    return reinterpret_cast<FourWords>(bits);
}

SHA_NI inline FourWords swap_bytes(FourWords words) {
    return as_words(_mm_shuffle_epi8(as_register(words), _mm_set_epi64x(0x0c0d0e0f08090a0b, 0x0405060700010203)));
}

/// The state as the SHA instructions hold it: the names list its words from the last lane to the first.
struct PackedState {
    FourWords abef{sha256_start[5], sha256_start[4], sha256_start[1], sha256_start[0]};
    FourWords cdgh{sha256_start[7], sha256_start[6], sha256_start[3], sha256_start[2]};

    SHA_NI void four_rounds(FourWords input) {
        const __m128i later = _mm_shuffle_epi32(as_register(input), 0x0e);
        cdgh = as_words(_mm_sha256rnds2_epu32(as_register(cdgh), as_register(abef), as_register(input)));
        abef = as_words(_mm_sha256rnds2_epu32(as_register(abef), as_register(cdgh), later));
    }

    SHA_NI void add(const PackedState& other) {
        abef += other.abef;
        cdgh += other.cdgh;
    }

    SHA_NI Hash digest() const {
        return std::bit_cast<Hash>(std::array{swap_bytes(__builtin_shufflevector(abef, cdgh, 3, 2, 7, 6)),
                                              swap_bytes(__builtin_shufflevector(abef, cdgh, 1, 0, 5, 4))});
    }
};

/// The words of the schedule that follow these sixteen.
SHA_NI inline FourWords next_words(FourWords first, FourWords second, FourWords third, FourWords fourth) {
    const FourWords partial = as_words(_mm_sha256msg1_epu32(as_register(first), as_register(second))) +
                              __builtin_shufflevector(third, fourth, 1, 2, 3, 4);
    return as_words(_mm_sha256msg2_epu32(as_register(partial), as_register(fourth)));
}

/// Each round waits for the one before it, so the processor has time for those of another pair.
template <size_t Count>
SHA_NI void hash_interleaved(std::span<const HashPair, Count> pairs, std::span<Hash> nodes) {
    std::array<PackedState, Count> states;
    std::array<std::array<FourWords, 4>, Count> schedules;
    UNROLLED for (size_t step = 0; step < 16; ++step) {
        UNROLLED for (size_t i = 0; i < Count; ++i) {
            auto& w = schedules[i];
            w[step % 4] = step < 4
                              ? swap_bytes(four_from(&nodes[step < 2 ? pairs[i].left : pairs[i].right][step % 2 * 16]))
                              : next_words(w[step % 4], w[(step + 1) % 4], w[(step + 2) % 4], w[(step + 3) % 4]);
            states[i].four_rounds(w[step % 4] + four_from(&sha256_constants[4 * step]));
        }
    }
    UNROLLED for (PackedState& state : states) state.add({});
    const std::array before_padding = states;
    UNROLLED for (size_t round = 0; round < 64; round += 4) {
        const FourWords input = four_from(&padding_schedule[round]) + four_from(&sha256_constants[round]);
        UNROLLED for (PackedState& state : states) state.four_rounds(input);
    }
    UNROLLED for (size_t i = 0; i < Count; ++i) {
        states[i].add(before_padding[i]);
        nodes[pairs[i].parent] = states[i].digest();
    }
}

}  // namespace

AVX512 void sha256_pairs_avx512(std::span<const HashPair> pairs, std::span<Hash> nodes) {
    using HashWords [[gnu::vector_size(32)]] = uint32_t;
    std::array<Words32, sha256_width> words;
    UNROLLED for (size_t lane = 0; lane < sha256_width; ++lane) {
        const HashPair& pair = pairs[std::min(lane, pairs.size() - 1)];
        HashWords left;
        HashWords right;
        std::memcpy(&left, &nodes[pair.left], sizeof left);
        std::memcpy(&right, &nodes[pair.right], sizeof right);
        words[lane] =
            swap_bytes(__builtin_shufflevector(left, right, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    }
    transpose(words);
    const Sha256State state = sha256_of_block(words);
    UNROLLED for (size_t i = 0; i < words.size(); ++i) words[i] = swap_bytes(state[i % state.size()]);
    transpose(words);
    for (size_t lane = 0; lane < pairs.size(); ++lane)
        std::memcpy(&nodes[pairs[lane].parent], &words[lane], sizeof(Hash));
}

SHA_NI void sha256_pairs_sha_ni(std::span<const HashPair> pairs, std::span<Hash> nodes) {
    for (; pairs.size() >= 2; pairs = pairs.subspan(2)) hash_interleaved(pairs.first<2>(), nodes);
    if (!pairs.empty()) hash_interleaved(pairs.first<1>(), nodes);
}

}  // namespace chainkeep::lanes
#endif
