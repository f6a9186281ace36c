#pragma once

#include <algorithm>
#include <optional>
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
    /// The next item, of either kind, still encoded.
    ByteView item();
    bool is_at_list() const;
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

    /// How many items are left.
    size_t count() const;
    /// The items not yet taken, still encoded.
    ByteView rest() const { return rest_; }
    bool empty() const { return rest_.empty(); }
    void expect_end() const;

  private:
    ByteView take(bool list);
    ByteView integer();

    ByteView rest_;
};

/// The items of the one list that `encoded` is.
Reader only_list(ByteView encoded);

void append_bytes(std::string& out, ByteView bytes);
void append_uint(std::string& out, uint64_t value);
void append_uint(std::string& out, const Uint256& value);

/// How many bytes `append_bytes` adds.
size_t encoded_size(ByteView bytes);
/// What goes before `size` bytes of encoded items to make them a list.
std::string list_header(size_t size);

/// Makes a list of the items from `start` on.
void close_list(std::string& out, size_t start);

/// Appends each value. An absent std::optional adds nothing, a std::vector is a list, and a struct has `append_rlp`.
template <class... Values>
void append(std::string& out, const Values&... values) {
    const auto append_one = [&]<class Value>(const Value& value) {
        if constexpr (std::is_same_v<Value, uint64_t> || std::is_same_v<Value, Uint256>) {
            append_uint(out, value);
        } else if constexpr (std::is_convertible_v<const Value&, ByteView>) {
            append_bytes(out, value);
        } else if constexpr (requires { value.has_value(); }) {
            if (value) append(out, *value);
        } else if constexpr (requires { value.append_rlp(out); }) {
            value.append_rlp(out);
        } else {
            const size_t start = out.size();
            for (const auto& item : value) append(out, item);
            close_list(out, start);
        }
    };
    (append_one(values), ...);
}

void append_list(std::string& out, const auto&... values) {
    const size_t start = out.size();
    append(out, values...);
    close_list(out, start);
}

}  // namespace chainkeep::rlp
