#include "codec/hash_lanes.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <vector>

#ifdef __x86_64__
#define AVX512 [[gnu::target("avx512f,avx512bw,avx512vl")]]
#else
#define AVX512
#endif
#define UNROLLED _Pragma("GCC unroll 64")

namespace chainkeep::lanes {
namespace {

using Words32 [[gnu::vector_size(64)]] = uint32_t;
using Words64 [[gnu::vector_size(64)]] = uint64_t;

template <class Words>
AVX512 inline Words rotate_left(Words words, int bits) {
    return words << bits | words >> (8 * sizeof words[0] - bits);
}

// SHA-256, as in FIPS 180-4.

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
    return rotate_left(words, 32 - bits);
}

AVX512 inline void sha256_round(Sha256State& state, Words32 input) {
    const auto [a, b, c, d, e, f, g, h] = state;
    const Words32 first =
        h + (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25)) + ((e & f) ^ (~e & g)) + input;
    const Words32 second =
        (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    state = {first + second, a, b, c, d + first, e, f, g};
}

AVX512 Sha256State sha256_of_block(std::array<Words32, 16> w) {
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

// Keccak-f[1600], as in FIPS 202. A word at (x, y) has index x + 5y.

constexpr size_t keccak_rate = 136;

constexpr auto keccak_constants = [] {
    std::array<uint64_t, 24> constants{};
    uint32_t shift_register = 1;
    for (uint64_t& constant : constants) {
        for (int bit = 0; bit < 7; ++bit) {
            constant |= uint64_t{shift_register & 1} << ((1 << bit) - 1);
            shift_register = shift_register << 1 ^ (shift_register >> 7) * 0x171;
        }
    }
    return constants;
}();

constexpr size_t keccak_destination(size_t index) {
    return index / 5 + 5 * ((2 * (index % 5) + 3 * (index / 5)) % 5);
}

constexpr auto keccak_rotations = [] {
    std::array<int, 25> rotations{};
    size_t index = 1;
    for (int step = 1; step <= 24; ++step, index = keccak_destination(index))
        rotations[index] = step * (step + 1) / 2 % 64;
    return rotations;
}();

using KeccakState = std::array<Words64, 25>;

AVX512 void keccak_permute(KeccakState& state) {
    KeccakState a = state;
    for (const uint64_t constant : keccak_constants) {
        std::array<Words64, 5> parity;
        UNROLLED for (size_t x = 0; x < 5; ++x) parity[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
        KeccakState b;
        UNROLLED for (size_t i = 0; i < 25; ++i) {
            const Words64 mixed = a[i] ^ parity[(i + 4) % 5] ^ rotate_left(parity[(i + 1) % 5], 1);
            b[keccak_destination(i)] = i == 0 ? mixed : rotate_left(mixed, keccak_rotations[i]);
        }
        UNROLLED for (size_t i = 0; i < 25; ++i) a[i] =
            b[i] ^ (~b[i / 5 * 5 + (i + 1) % 5] & b[i / 5 * 5 + (i + 2) % 5]);
        a[0] ^= constant;
    }
    state = a;
}

/// A message on its way through a lane.
struct Absorption {
    ByteView rest;
    Hash* digest = nullptr;
    bool padded = false;

    /// Writes the next block into this lane of `blocks`.
    void next_block(std::array<std::array<uint64_t, keccak256_width>, keccak_rate / 8>& blocks, size_t lane) {
        FixedBytes<keccak_rate> last;
        const uint8_t* block = rest.data();
        padded = rest.size() < keccak_rate;
        if (padded) {
            last.fill(0);
            std::ranges::copy(rest, last.begin());
            last[rest.size()] = 0x01;
            last.back() |= 0x80;
            block = last.data();
        } else {
            rest = rest.subspan(keccak_rate);
        }
        UNROLLED for (size_t i = 0; i < blocks.size(); ++i) std::memcpy(&blocks[i][lane], block + 8 * i, 8);
    }
};

}  // namespace

bool available() {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl");
#else
    return false;
#endif
}

AVX512 void sha256_pairs(std::span<const HashPair> pairs, std::span<Hash> nodes) {
    using HashWords = std::array<uint32_t, 8>;
    std::array<std::array<uint32_t, sha256_width>, 16> input{};
    for (size_t lane = 0; lane < pairs.size(); ++lane) {
        const auto left = std::bit_cast<HashWords>(nodes[pairs[lane].left]);
        const auto right = std::bit_cast<HashWords>(nodes[pairs[lane].right]);
        UNROLLED for (size_t i = 0; i < 8; ++i) {
            input[i][lane] = std::byteswap(left[i]);
            input[i + 8][lane] = std::byteswap(right[i]);
        }
    }
    const Sha256State state = sha256_of_block(std::bit_cast<std::array<Words32, 16>>(input));
    for (size_t lane = 0; lane < pairs.size(); ++lane) {
        HashWords digest;
        UNROLLED for (size_t i = 0; i < 8; ++i) digest[i] = std::byteswap(state[i][lane]);
        nodes[pairs[lane].parent] = std::bit_cast<Hash>(digest);
    }
}

/// A lane whose message ends takes the next one, so that long and short messages mix without waste. The
/// longest go first, or the last of them would run on alone.
AVX512 void keccak256_each(std::span<const ByteView> messages, std::span<Hash> digests) {
    std::vector<uint32_t> order(messages.size());
    std::ranges::iota(order, 0U);
    const auto size_of = [&](uint32_t index) { return messages[index].size(); };
    const auto rest = std::ranges::partition(order, [&](uint32_t index) { return size_of(index) > 8 * keccak_rate; });
    std::ranges::sort(order.begin(), rest.begin(), std::greater(), size_of);

    KeccakState state{};
    std::array<Absorption, keccak256_width> lanes{};
    std::array<std::array<uint64_t, keccak256_width>, keccak_rate / 8> blocks{};
    for (size_t started = 0, finished = 0; finished < messages.size();) {
        Words64 kept = ~Words64{};
        for (size_t lane = 0; lane < lanes.size(); ++lane) {
            if (lanes[lane].digest == nullptr && started < messages.size()) {
                lanes[lane] = {messages[order[started]], &digests[order[started]]};
                ++started;
                kept[lane] = 0;
            }
            if (lanes[lane].digest != nullptr) lanes[lane].next_block(blocks, lane);
        }
        UNROLLED for (Words64& words : state) words &= kept;
        UNROLLED for (size_t i = 0; i < blocks.size(); ++i) {
            Words64 words;
            std::memcpy(&words, &blocks[i], sizeof words);
            state[i] ^= words;
        }
        keccak_permute(state);
        for (size_t lane = 0; lane < lanes.size(); ++lane) {
            if (!lanes[lane].padded) continue;
            *lanes[lane].digest =
                std::bit_cast<Hash>(std::array{state[0][lane], state[1][lane], state[2][lane], state[3][lane]});
            lanes[lane] = {};
            ++finished;
        }
    }
}

}  // namespace chainkeep::lanes
