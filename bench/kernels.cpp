// What each kernel costs alone, the way that chainkeep runs it, and beside it the library that our lanes replace.
// KERNEL_SAMPLE may name a file with a node's JSON reply, for `json_parse` and `zstd_compress`.

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <memory>
#include <random>

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "base/error.hpp"
#include "codec/checksum.hpp"
#include "codec/hash.hpp"
#include "codec/hex.hpp"
#include "codec/json.hpp"
#include "codec/kernels/kernels.hpp"
#include "codec/signature.hpp"

namespace chainkeep {
namespace {

using benchmark::State;
using Bytes = std::vector<uint8_t>;

/// About a mainnet block's transactions.
constexpr size_t batch_size = 200;
constexpr size_t long_message_bytes = 4096;
/// A public key, or two nodes of a Merkle tree.
constexpr size_t short_message_bytes = 64;

void randomize(std::span<uint8_t> bytes) {
    static std::mt19937_64 random(8);  // NOLINT(bugprone-random-generator-seed): runs must be alike.
    std::ranges::generate(bytes, [] { return static_cast<uint8_t>(random()); });
}

Bytes random_bytes(size_t size) {
    Bytes bytes(size);
    randomize(bytes);
    return bytes;
}

/// Transactions whose call data is words padded with zeros, as most is.
std::string made_up_block() {
    const auto hex = [](size_t size) { return to_hex(random_bytes(size)); };
    std::string json = R"({"transactions":[)";
    for (size_t i = 0; i < batch_size; ++i) {
        Bytes input(4 + 32 * (i % 32));
        for (size_t word = 0; word < i % 32; ++word)
            randomize(std::span(input).subspan(4 + 32 * word, 32).last(word % 3 * 10));
        json += fmt::format(R"({{"hash":"{}","from":"{}","to":"{}","nonce":"{:#x}","gas":"{}","value":"{}",)"
                            R"("input":"{}","type":"0x2","accessList":[],"yParity":"0x1","r":"{}","s":"{}"}},)",
                            hex(32), hex(20), hex(20), i, hex(3), hex(7), to_hex(input), hex(32), hex(32));
    }
    json.back() = ']';
    return json + '}';
}

std::string read_sample() {
    const char* path = std::getenv("KERNEL_SAMPLE");  // NOLINT(concurrency-mt-unsafe): there is one thread.
    if (path == nullptr) return made_up_block();
    std::ifstream file(path, std::ios::binary);
    if (!file) throw Error("cannot read {}", path);
    return {std::istreambuf_iterator<char>(file), {}};
}

const std::string& sample() {
    static const std::string text = [] {
        std::string read = read_sample();
        read.reserve(read.size() + json_padding);
        return read;
    }();
    return text;
}

/// How much one call gets through. A rate is reported for each that is not zero.
struct Work {
    size_t bytes = 0;
    size_t items = 0;
};

void measure(State& state, Work work, auto&& kernel) {
    kernel();  // Tables and buffers are made once in a run.
    for ([[maybe_unused]] const auto iteration : state) {
        kernel();
        benchmark::ClobberMemory();
    }
    if (work.bytes != 0) state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(work.bytes));
    if (work.items != 0) state.SetItemsProcessed(state.iterations() * static_cast<int64_t>(work.items));
}

void json_parse(State& state) {
    measure(state, {.bytes = sample().size()}, [] { const JsonDocument document(sample(), sample().capacity()); });
}

/// With the settings of store/parquet/writer.cpp.
void zstd_compress(State& state) {
    const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, -4);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_minMatch, 7);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_hashLog, 14);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
    Bytes out(ZSTD_compressBound(sample().size()));
    measure(state, {.bytes = sample().size()},
            [&] { ZSTD_compress2(context.get(), out.data(), out.size(), sample().data(), sample().size()); });
}

// Both hex kernels count bytes, not digits.

void hex_encode(State& state) {
    const Bytes bytes = random_bytes(long_message_bytes);
    std::string text;
    measure(state, {.bytes = bytes.size()}, [&] {
        text.clear();
        append_hex(text, bytes);
    });
}

void hex_decode(State& state) {
    Bytes bytes = random_bytes(long_message_bytes);
    const std::string text = to_hex(bytes);
    measure(state, {.bytes = bytes.size()}, [&] { read_hex(text, bytes); });
}

void measure_hash(State& state, size_t message_bytes, auto&& hash_all) {
    const Bytes bytes = random_bytes(batch_size * message_bytes);
    std::vector<ByteView> messages(batch_size);
    for (size_t i = 0; i < batch_size; ++i) messages[i] = ByteView(bytes).subspan(i * message_bytes, message_bytes);
    measure(state, {.bytes = bytes.size(), .items = batch_size}, [&] { hash_all(messages); });
}

void keccak256_one_by_one(std::span<const ByteView> messages) {
    for (const ByteView message : messages) benchmark::DoNotOptimize(keccak256(message));
}

void sha256_one_by_one(std::span<const ByteView> messages) {
    for (const ByteView message : messages) benchmark::DoNotOptimize(sha256(message));
}

void keccak_bytes(State& state) {
    measure_hash(state, long_message_bytes, keccak256_each);
}

void keccak_short(State& state) {
    measure_hash(state, short_message_bytes, keccak256_each);
}

void openssl_keccak_bytes(State& state) {
    measure_hash(state, long_message_bytes, keccak256_one_by_one);
}

void openssl_keccak_short(State& state) {
    measure_hash(state, short_message_bytes, keccak256_one_by_one);
}

void checksum(State& state) {
    Checksum sum;
    measure(state, {.bytes = sample().size()}, [&] { sum.add(sample()); });
}

void openssl_sha256_node(State& state) {
    measure_hash(state, short_message_bytes, sha256_one_by_one);
}

void measure_pairs(State& state, auto&& hash_pairs) {
    constexpr uint32_t parents = 256;
    std::vector<Hash> nodes(size_t{3} * parents);
    for (Hash& node : nodes) randomize(node);
    std::vector<HashPair> pairs(parents);
    for (uint32_t i = 0; i < parents; ++i) pairs[i] = {2 * i, 2 * i + 1, 2 * parents + i};
    measure(state, {.bytes = parents * short_message_bytes, .items = parents}, [&] { hash_pairs(pairs, nodes); });
}

void sha256_node(State& state) {
    measure_pairs(state, sha256_pairs);
}

/// Takes batches in turn, so that the processor's caches and branch predictor cannot learn one.
void measure_recovery(State& state, auto&& recover_all) {
    static const auto signatures = [] {
        std::vector<SignedDigest> valid;
        while (valid.size() < 16 * batch_size) {
            SignedDigest input{.signature = {.y_parity = valid.size() % 2}};
            for (Hash* number : {&input.digest, &input.signature.r.big_endian, &input.signature.s.big_endian}) {
                randomize(*number);
            }
            if (recover_signer(input.digest, input.signature)) valid.push_back(input);
        }
        return valid;
    }();
    size_t first = 0;
    measure(state, {.items = batch_size}, [&] {
        recover_all(std::span(signatures).subspan(first, batch_size));
        first = (first + batch_size) % signatures.size();
    });
}

void recover_sender(State& state) {
    measure_recovery(state, recover_signers);
}

void libsecp256k1_recover(State& state) {
    measure_recovery(state, [](std::span<const SignedDigest> batch) {
        for (const auto& [digest, signature] : batch) benchmark::DoNotOptimize(recover_signer(digest, signature));
    });
}

/// Measures what a processor without AVX-512 would run.
void without_avx512(State& state, auto VectorKernels::* kernel, auto&& measure_kernel) {
    const auto routine = kernels_up_to(InstructionSet::avx2).*kernel;
    if (routine == nullptr) return state.SkipWithMessage("this processor lacks its instructions");
    measure_kernel(state, routine);
}

void sha_ni_sha256_node(State& state) {
    without_avx512(state, &VectorKernels::sha256_pairs_in_turn, [](auto&... all) { measure_pairs(all...); });
}

void avx2_recover_sender(State& state) {
    without_avx512(state, &VectorKernels::recover_keys, [](auto&... all) { measure_recovery(all...); });
}

BENCHMARK(json_parse);
BENCHMARK(zstd_compress);
BENCHMARK(hex_encode);
BENCHMARK(hex_decode);
BENCHMARK(keccak_bytes);
BENCHMARK(keccak_short);
BENCHMARK(sha256_node);
BENCHMARK(checksum);
BENCHMARK(recover_sender);
BENCHMARK(sha_ni_sha256_node);
BENCHMARK(avx2_recover_sender);
BENCHMARK(openssl_keccak_bytes);
BENCHMARK(openssl_keccak_short);
BENCHMARK(openssl_sha256_node);
BENCHMARK(libsecp256k1_recover);

}  // namespace
}  // namespace chainkeep

BENCHMARK_MAIN();
