#include "codec/rlp.hpp"

#include <bit>
#include <functional>

namespace chainkeep::rlp {
namespace {

constexpr uint8_t string_base = 0x80;
constexpr uint8_t list_base = 0xc0;
/// The longest payload whose size fits in the prefix byte.
constexpr size_t short_limit = 55;

size_t byte_width(uint64_t value) {
    return (std::bit_width(value) + 7) / 8;
}

void append_big_endian(std::string& out, uint64_t value) {
    for (size_t left = byte_width(value); left > 0; --left) out += static_cast<char>(value >> 8 * (left - 1));
}

void append_header(std::string& out, uint8_t base, size_t size) {
    out += static_cast<char>(base + (size <= short_limit ? size : short_limit + byte_width(size)));
    if (size > short_limit) append_big_endian(out, size);
}

ByteView take_front(ByteView& bytes, uint64_t size) {
    if (size > bytes.size()) throw BadData("RLP ends early");
    const ByteView front = bytes.first(size);
    bytes = bytes.subspan(size);
    return front;
}

}  // namespace

ByteView Reader::take(bool list) {
    const ByteView first = take_front(rest_, 1);
    if ((first[0] >= list_base) != list) throw BadData("expected an RLP {}", list ? "list" : "string");
    if (first[0] < string_base) return first;

    uint64_t size = first[0] - (list ? list_base : string_base);
    if (size > short_limit) {
        const ByteView length = take_front(rest_, size - short_limit);
        size = uint64_from_big_endian(length);
        if (length[0] == 0 || size <= short_limit) throw BadData("an RLP length is not in its shortest form");
    }
    const ByteView payload = take_front(rest_, size);
    if (!list && size == 1 && payload[0] < string_base) throw BadData("an RLP byte is not in its shortest form");
    return payload;
}

ByteView Reader::integer() {
    const ByteView value = bytes();
    if (!value.empty() && value[0] == 0) throw BadData("an RLP integer has a leading zero");
    return value;
}

Reader Reader::list() {
    return Reader(take(true));
}

ByteView Reader::bytes() {
    return take(false);
}

ByteView Reader::item() {
    const ByteView before = rest_;
    take(is_at_list());
    return before.first(before.size() - rest_.size());
}

bool Reader::is_at_list() const {
    return !empty() && rest_[0] >= list_base;
}

size_t Reader::count() const {
    size_t items = 0;
    for (Reader ahead = *this; !ahead.empty(); ahead.item()) ++items;
    return items;
}

uint64_t Reader::uint64() {
    return uint64_from_big_endian(integer());
}

Uint256 Reader::uint256() {
    return Uint256::from_big_endian(integer());
}

void Reader::expect_end() const {
    if (!empty()) throw BadData("RLP has {} bytes left over", rest_.size());
}

Reader only_list(ByteView encoded) {
    Reader outer(encoded);
    const Reader items = outer.list();
    outer.expect_end();
    return items;
}

void append_bytes(std::string& out, ByteView bytes) {
    if (bytes.size() != 1 || bytes[0] >= string_base) append_header(out, string_base, bytes.size());
    out += as_text(bytes);
}

void append_uint(std::string& out, uint64_t value) {
    if (value == 0 || value >= string_base) append_header(out, string_base, byte_width(value));
    append_big_endian(out, value);
}

size_t encoded_size(ByteView bytes) {
    if (bytes.size() == 1 && bytes[0] < string_base) return 1;
    return 1 + (bytes.size() > short_limit ? byte_width(bytes.size()) : 0) + bytes.size();
}

std::string list_header(size_t size) {
    std::string header;
    append_header(header, list_base, size);
    return header;
}

void append_uint(std::string& out, const Uint256& value) {
    append_bytes(out, {std::ranges::find_if(value.big_endian, std::identity()), value.big_endian.end()});
}

void close_list(std::string& out, size_t start) {
    out.insert(start, list_header(out.size() - start));
}

}  // namespace chainkeep::rlp
