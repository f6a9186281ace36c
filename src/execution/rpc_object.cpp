#include "execution/rpc_object.hpp"

#include <algorithm>

namespace chainkeep::execution {

Uint256 read_quantity(Json json) {
    if (json.is_text()) {
        const std::string_view text = json.text();
        const bool is_decimal = !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
        return is_decimal ? Uint256::from_decimal(text) : Uint256::from_hex(text);
    }
    const std::string written = json.compact();
    if (written == "true" || written == "false") return Uint256::of(written == "true" ? 1 : 0);
    return Uint256::from_decimal(written);
}

uint64_t read_small_quantity(Json json) {
    if (json.is_text() && json.text().starts_with("0x")) return parse_hex_uint64(json.text());
    return parse_uint64(read_quantity(json).to_decimal());
}

void read_fixed_bytes(Json json, std::span<uint8_t> out) {
    const std::string_view text = json.text();
    // A bare `0x` stands for no value, and not for zeros.
    const bool is_short = text.size() > 2 && text.size() < 2 + 2 * out.size() && out.size() <= sizeof(Uint256);
    if (!is_short) return read_hex(text, out);
    const Uint256 padded = Uint256::from_hex(text);
    std::ranges::copy(ByteView(padded.big_endian).last(out.size()), out.begin());
}

}  // namespace chainkeep::execution
