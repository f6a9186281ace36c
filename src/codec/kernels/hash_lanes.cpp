#include "codec/kernels/lanes.hpp"

#ifdef __x86_64__
#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#define AVX2 [[gnu::target("avx2")]]
#define AVX512 [[gnu::target("avx512f,avx512bw,avx512vl")]]
// For code that takes the instruction set of the function that it is inlined in. It takes vectors by reference, as the
// instruction set decides how they are passed by value.
#define ANY_WIDTH [[gnu::always_inline]] inline
#define UNROLLED _Pragma("GCC unroll 64")

namespace chainkeep::lanes {
namespace {

constexpr size_t sha256_width = VectorKernels::sha256_width;

using Words32 [[gnu::vector_size(4 * sha256_width)]] = uint32_t;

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

template <class Words>
using KeccakState = std::array<Words, 25>;

template <class Words>
ANY_WIDTH void keccak_permute(KeccakState<Words>& state) {
    KeccakState<Words> a = state;
    for (const uint64_t constant : keccak_constants) {
        std::array<Words, 5> parity;
        UNROLLED for (size_t x = 0; x < 5; ++x) parity[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
        KeccakState<Words> b;
        UNROLLED for (size_t i = 0; i < 25; ++i) {
            const Words right = parity[(i + 1) % 5];
            const Words mixed = a[i] ^ parity[(i + 4) % 5] ^ (right << 1 | right >> 63);
            const int bits = keccak_rotations[i];
            b[keccak_destination(i)] = i == 0 ? mixed : mixed << bits | mixed >> (64 - bits);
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

    FixedBytes<keccak_rate> last{};

    const uint8_t* next_block() {
        padded = rest.size() < keccak_rate;
        if (!padded) return std::exchange(rest, rest.subspan(keccak_rate)).data();
        last.fill(0);
        std::ranges::copy(rest, last.begin());
        last[rest.size()] = 0x01;
        last.back() |= 0x80;
        return last.data();
    }
};

/// A block is 17 words: 16 that make squares with those of the other lanes, and one more.
template <class Words, size_t Width>
ANY_WIDTH void absorb(KeccakState<Words>& state, const std::array<const uint8_t*, Width>& blocks) {
    UNROLLED for (size_t first = 0; first < 16; first += Width) {
        std::array<Words, Width> words;
        UNROLLED for (size_t lane = 0; lane < Width; ++lane)
            std::memcpy(&words[lane], blocks[lane] + 8 * first, sizeof(Words));
        transpose(words);
        UNROLLED for (size_t i = 0; i < Width; ++i) state[first + i] ^= words[i];
    }
    Words last{};
    UNROLLED for (size_t lane = 0; lane < Width; ++lane) {
        uint64_t word = 0;
        std::memcpy(&word, blocks[lane] + keccak_rate - sizeof word, sizeof word);
        last[lane] = word;
    }
    state[16] ^= last;
}

/// A lane whose message ends takes the next one, so that long and short messages mix without waste. The
/// longest go first, or the last of them would run on alone.
template <class Words>
ANY_WIDTH void keccak256_in_lanes(std::span<const ByteView> messages, std::span<Hash> digests) {
    constexpr size_t width = sizeof(Words) / sizeof(uint64_t);
    std::vector<uint32_t> order(messages.size());
    std::ranges::iota(order, 0U);
    const auto size_of = [&](uint32_t index) { return messages[index].size(); };
    const auto rest = std::ranges::partition(order, [&](uint32_t index) { return size_of(index) > 8 * keccak_rate; });
    std::ranges::sort(order.begin(), rest.begin(), std::greater(), size_of);

    KeccakState<Words> state{};
    std::array<Absorption, width> lanes{};
    for (size_t started = 0, finished = 0; finished < messages.size();) {
        std::array<const uint8_t*, width> blocks;
        for (size_t index = 0; index < lanes.size(); ++index) {
            Absorption& lane = lanes[index];
            if (lane.digest == nullptr && started < messages.size()) {
                lane.rest = messages[order[started]];
                lane.digest = &digests[order[started++]];
            }
            blocks[index] = lane.digest != nullptr ? lane.next_block() : lane.last.data();
        }
        absorb(state, blocks);
        keccak_permute(state);
        Words kept = ~Words{};
        const size_t finished_before = finished;
        for (size_t lane = 0; lane < lanes.size(); ++lane) {
            if (!std::exchange(lanes[lane].padded, false)) continue;
            *std::exchange(lanes[lane].digest, nullptr) =
                std::bit_cast<Hash>(std::array{state[0][lane], state[1][lane], state[2][lane], state[3][lane]});
            kept[lane] = 0;
            ++finished;
        }
        if (finished == finished_before) continue;
        UNROLLED for (Words& words : state) words &= kept;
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

AVX2 void keccak256_each_avx2(std::span<const ByteView> messages, std::span<Hash> digests) {
    using Words [[gnu::vector_size(32)]] = uint64_t;
    keccak256_in_lanes<Words>(messages, digests);
}

AVX512 void keccak256_each_avx512(std::span<const ByteView> messages, std::span<Hash> digests) {
    using Words [[gnu::vector_size(64)]] = uint64_t;
    keccak256_in_lanes<Words>(messages, digests);
}

}  // namespace chainkeep::lanes
#endif
