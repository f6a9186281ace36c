#include "codec/hex.hpp"

#include "base/error.hpp"
#include "codec/kernels/kernels.hpp"

// The plain loops have no branches, so the compiler vectorizes them; the loader picks the widest clone that runs.
// Under TSan it would do so before the runtime is up, and crash.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define VECTORIZED [[gnu::target_clones("avx2", "default")]]
#else
#define VECTORIZED
#endif

namespace chainkeep {
namespace {

constexpr char digit_of(uint8_t nibble) {
    return static_cast<char>(nibble + (nibble < 10 ? '0' : 'a' - 10));
}

/// A digit's value, or 0xff for any other character.
constexpr uint8_t nibble_of(char digit) {
    const auto decimal = static_cast<uint8_t>(digit - '0');
    const auto letter = static_cast<uint8_t>((digit | 0x20) - 'a');
    const auto letter_value = static_cast<uint8_t>(letter < 6 ? letter + 10 : 0xff);
    return decimal < 10 ? decimal : letter_value;
}

VECTORIZED void encode_plainly(const uint8_t* __restrict bytes, size_t size, char* __restrict digits) {
    for (size_t i = 0; i < size; ++i) {
        digits[2 * i] = digit_of(bytes[i] >> 4);
        digits[2 * i + 1] = digit_of(bytes[i] & 0xf);
    }
}

VECTORIZED bool decode_plainly(const char* __restrict digits, size_t size, uint8_t* __restrict bytes) {
    uint8_t seen = 0;
    for (size_t i = 0; i < size; ++i) {
        const uint8_t high = nibble_of(digits[2 * i]);
        const uint8_t low = nibble_of(digits[2 * i + 1]);
        seen |= static_cast<uint8_t>(high | low);
        bytes[i] = static_cast<uint8_t>(high << 4 | low);
    }
    return seen < 16;
}

size_t byte_count(std::string_view text) {
    if (!text.starts_with("0x")) throw BadData("hex does not start with 0x");
    if (text.size() % 2 != 0) throw BadData("hex has an odd number of digits");
    return text.size() / 2 - 1;
}

}  // namespace

void append_hex(std::string& out, ByteView bytes) {
    const size_t start = out.size();
    const size_t total = start + 2 + 2 * bytes.size();
    out.resize_and_overwrite(total, [&](char* text, size_t /*capacity*/) {
        text[start] = '0';
        text[start + 1] = 'x';
        (vector_kernels().encode_hex != nullptr ? vector_kernels().encode_hex : encode_plainly)(
            bytes.data(), bytes.size(), text + start + 2);
        return total;
    });
}

std::string to_hex(ByteView bytes) {
    std::string text;
    append_hex(text, bytes);
    return text;
}

void read_hex(std::string_view text, std::span<uint8_t> out) {
    if (const size_t size = byte_count(text); size != out.size()) {
        throw BadData("expected {} bytes, got {}", out.size(), size);
    }
    if (!(vector_kernels().decode_hex != nullptr ? vector_kernels().decode_hex : decode_plainly)(
            text.begin() + 2, out.size(), out.data()))
        throw BadData("hex has a character that is no digit");
}

ByteView read_hex(std::string_view text, Arena& arena) {
    const size_t size = byte_count(text);
    const std::span bytes(static_cast<uint8_t*>(arena.allocate(size, 1)), size);
    read_hex(text, bytes);
    return bytes;
}

}  // namespace chainkeep
