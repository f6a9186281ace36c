#include "codec/text.hpp"

#include <algorithm>
#include <cctype>

#include <openssl/evp.h>
#include <unicode/utf8.h>

namespace chainkeep {
namespace {

constexpr std::string_view space = " \t\r\n";

/// Calls `visit` with each code point and its UTF-8.
void each_character(ByteView bytes, auto&& visit) {
    const uint8_t* data = bytes.data();
    for (size_t next = 0; next < bytes.size();) {
        const size_t start = next;
        UChar32 code = 0;
        U8_NEXT(data, next, bytes.size(), code);  // NOLINT(bugprone-*): ICU's macro
        visit(code, code < 0 ? "\uFFFD" : as_text(bytes.subspan(start, next - start)));
    }
}

}  // namespace

std::string readable_text(ByteView bytes) {
    if (std::ranges::all_of(bytes, [](uint8_t byte) { return byte > 0 && byte < 0x80; }))
        return std::string(as_text(bytes));
    std::string text;
    each_character(bytes, [&](UChar32 code, std::string_view character) {
        if (code != 0) text += character;
    });
    return text;
}

std::string excerpt(std::string_view text) {
    constexpr size_t limit = 200;
    std::string line;
    each_character(as_bytes(trim(text).substr(0, limit)), [&](UChar32 code, std::string_view character) {
        const bool control = (code >= 0 && code < 0x20) || (code >= 0x7f && code < 0xa0);
        line += control ? " " : character;
    });
    return trim(text).size() > limit ? line + "..." : line;
}

size_t whole_characters(std::string_view text, size_t most) {
    size_t size = most;
    while (size > most - 3 && (text[size] & 0xc0) == 0x80) --size;
    return size;
}

std::string masked(std::string text, std::string_view secret) {
    constexpr size_t shortest_secret = 4;
    constexpr std::string_view mask = "***";
    if (secret.size() < shortest_secret) return text;
    for (size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + mask.size()))
        text.replace(at, secret.size(), mask);
    return text;
}

std::string to_base64(std::string_view bytes) {
    std::string text((bytes.size() + 2) / 3 * 4, '\0');
    EVP_EncodeBlock(reinterpret_cast<uint8_t*>(text.data()), as_bytes(bytes).data(), static_cast<int>(bytes.size()));
    return text;
}

std::string to_lower(std::string_view text) {
    std::string result(text);
    std::ranges::transform(text, result.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    return result;
}

std::string to_upper(std::string_view text) {
    std::string result(text);
    std::ranges::transform(text, result.begin(), [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
    return result;
}

std::string_view trim(std::string_view text) {
    return trim_end(text.substr(std::min(text.find_first_not_of(space), text.size())));
}

std::string_view trim_end(std::string_view text) {
    return text.substr(0, text.find_last_not_of(space) + 1);
}

}  // namespace chainkeep
