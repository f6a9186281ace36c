#pragma once

#include <algorithm>
#include <string>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "codec/number.hpp"

/// Recursive Length Prefix, as in appendix B of the Yellow Paper.
namespace chainkeep::rlp {

/// Takes items off the front of a sequence. It accepts only the shortest encoding of each, and throws BadData.
class Reader {
  public:
    explicit Reader(ByteView items) : rest_(items) {}

    /// A reader of the next item's items.
    Reader list();
    ByteView bytes();
    uint64_t uint64();
    Uint256 uint256();

    template <size_t Size>
    FixedBytes<Size> fixed() {
        const ByteView value = bytes();
        if (value.size() != Size) throw BadData("expected {} bytes, got {}", Size, value.size());
        FixedBytes<Size> result;
        std::ranges::copy(value, result.begin());
        return result;
    }

    /// The items not yet taken, still encoded.
    ByteView rest() const { return rest_; }
    bool empty() const { return rest_.empty(); }
    void expect_end() const;

  private:
    ByteView take(bool list);
    ByteView integer();

    ByteView rest_;
};

void append_bytes(std::string& out, ByteView bytes);
void append_uint(std::string& out, uint64_t value);

/// What goes before `size` bytes of encoded items to make them a list.
std::string list_header(size_t size);

}  // namespace chainkeep::rlp
