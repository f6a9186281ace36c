#include <algorithm>

#include "codec/hex.hpp"
#include "codec/json.hpp"
#include "codec/number.hpp"
#include "codec/text.hpp"
#include "execution/abi/values.hpp"

namespace chainkeep::execution::abi {
namespace {

uint64_t low_bits(ByteView word) {
    return uint64_from_big_endian(word.subspan(word_size - sizeof(uint64_t), sizeof(uint64_t)));
}

/// From where the value itself starts.
ByteView contents_of(const Layout& layout, ByteView frame, size_t place) {
    return frame.subspan(layout.dynamic ? low_bits(frame.subspan(place)) : place);
}

/// Of an address, a string, or bytes of either kind.
ByteView bytes_of(const Layout& layout, ByteView contents) {
    if (layout.kind == Kind::address) return contents.subspan(word_size - sizeof(Address), sizeof(Address));
    return layout.dynamic ? contents.subspan(word_size, low_bits(contents)) : contents.first(layout.size);
}

struct Integer {
    Integer(const Layout& layout, ByteView word) : is_negative(layout.kind == Kind::signed_integer && word[0] >= 0x80) {
        std::ranges::copy(word.first(word_size), magnitude.big_endian.begin());
        if (is_negative) magnitude = magnitude.negated();
    }

    void append_decimal(std::string& out) const {
        if (is_negative) out += '-';
        magnitude.append_decimal(out);
    }
    double to_double() const { return is_negative ? -magnitude.to_double() : magnitude.to_double(); }

    bool is_negative;
    Uint256 magnitude;
};

void append_json(std::string& out, const Layout& layout, ByteView contents);

void append_json_list(std::string& out, const Layout& layout, ByteView contents) {
    const bool is_tuple = layout.kind == Kind::tuple;
    size_t count = is_tuple ? layout.components.size() : layout.size;
    if (count == 0) {
        count = low_bits(contents);
        contents = contents.subspan(word_size);
    }
    out += '[';
    for (size_t i = 0, place = 0; i < count; ++i) {
        const Layout& item = layout.components[is_tuple ? i : 0];
        if (i > 0) out += ',';
        append_json(out, item, contents_of(item, contents, place));
        place += item.head_size;
    }
    out += ']';
}

/// JSON cannot hold bad UTF-8, and PostgreSQL's jsonb cannot hold a NUL.
void append_json_string(std::string& out, ByteView bytes) {
    if (readable_text(bytes) == as_text(bytes)) {
        out += json_string(as_text(bytes));
        return;
    }
    out += R"({"hex":")";
    append_hex(out, bytes);
    out += R"("})";
}

void append_json(std::string& out, const Layout& layout, ByteView contents) {
    if (!layout.components.empty()) return append_json_list(out, layout, contents);
    if (layout.kind == Kind::string) return append_json_string(out, bytes_of(layout, contents));
    if (layout.kind == Kind::boolean) {
        out += low_bits(contents) != 0 ? "true" : "false";
        return;
    }
    const bool is_integer = layout.kind == Kind::unsigned_integer || layout.kind == Kind::signed_integer;
    out += '"';
    is_integer ? Integer(layout, contents).append_decimal(out) : append_hex(out, bytes_of(layout, contents));
    out += '"';
}

Cells* append_wide(const Integer& integer, Cells* cells) {
    integer.append_decimal(cells[0].values);
    cells[0].end_text();
    cells[1].add_number(integer.to_double());
    return cells + 2;
}

Cells* append_string(ByteView bytes, Cells* cells) {
    const std::string text = readable_text(bytes);
    const bool is_exact = text == as_text(bytes);
    cells[0].add_text(text);
    cells[1].present.push_back(is_exact ? 0 : 1);
    is_exact ? cells[1].add_text({}) : cells[1].add_hex(bytes);
    return cells + 2;
}

Cells* append_members(const Layout& tuple, ByteView contents, Cells* cells) {
    size_t place = 0;
    for (const Layout& member : tuple.components) {
        cells = append_value(member, contents, place, cells);
        place += member.head_size;
    }
    return cells;
}

}  // namespace

Cells* append_value(const Layout& layout, ByteView frame, size_t place, Cells* cells) {
    const ByteView contents = contents_of(layout, frame, place);
    switch (layout.kind) {
        case Kind::tuple: return append_members(layout, contents, cells);
        case Kind::string: return append_string(bytes_of(layout, contents), cells);
        case Kind::unsigned_integer:
        case Kind::signed_integer:
            if (is_wide(layout.kind, layout.size)) return append_wide(Integer(layout, contents), cells);
            // The encoding extends the sign, so these are the bits of an int64 too.
            cells->add_number(low_bits(contents));
            break;
        case Kind::boolean: cells->add_number(contents[word_size - 1]); break;
        case Kind::address:
        case Kind::fixed_bytes:
        case Kind::bytes: cells->add_hex(bytes_of(layout, contents)); break;
        case Kind::array:
            append_json(cells->values, layout, contents);
            cells->end_text();
            break;
    }
    return cells + 1;
}

}  // namespace chainkeep::execution::abi
