#include "codec/ssz/shape.hpp"

#include <bit>

#include "base/error.hpp"

namespace chainkeep::ssz {

void check_limit(uint64_t count, Limit limit, std::string_view unit) {
    if (count > limit.most) throw BadData("{} {} is over the limit of {}", count, unit, limit.most);
}

void check(ByteView bytes, ByteList shape) {
    check_limit(bytes.size(), shape.max_bytes, "bytes");
}

void check(ByteView bytes, Bitlist shape) {
    if (bytes.empty() || bytes.back() == 0) throw BadData("a bitlist lacks its end marker");
    check_limit(bit_count(bytes), shape.max_bits, "bits");
}

void check(ByteView bytes, Bitvector shape) {
    const uint64_t size = (shape.bits + 7) / 8;
    if (bytes.size() != size) throw BadData("expected {} bytes, got {}", size, bytes.size());
    if (shape.bits % 8 != 0 && bytes.back() >> shape.bits % 8 != 0)
        throw BadData("a bit is set past bit {}", shape.bits);
}

uint64_t bit_count(ByteView bitlist) {
    return 8 * (bitlist.size() - 1) + std::bit_width(bitlist.back()) - 1;
}

}  // namespace chainkeep::ssz
