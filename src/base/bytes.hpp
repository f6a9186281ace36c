#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace chainkeep {

using ByteView = std::span<const uint8_t>;

template <size_t Size>
using FixedBytes = std::array<uint8_t, Size>;

using Hash = FixedBytes<32>;
using Address = FixedBytes<20>;

inline ByteView as_bytes(std::string_view text) {
    return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(ByteView bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace chainkeep
