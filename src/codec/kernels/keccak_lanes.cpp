// Keccak-f[1600], as in FIPS 202. A word at (x, y) has index x + 5y.

#include "codec/kernels/lanes.hpp"

#ifdef __x86_64__
#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <vector>

#include "codec/kernels/transpose.hpp"

#define AVX2 [[gnu::target("avx2")]]
#define AVX512 [[gnu::target("avx512f,avx512bw,avx512vl")]]

namespace chainkeep::lanes {
namespace {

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
