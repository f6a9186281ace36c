#pragma once

#include <ranges>

#include <fmt/ranges.h>

#include "codec/hex.hpp"
#include "codec/ssz/shape.hpp"
#include "consensus/fork.hpp"

namespace chainkeep::fuzz {

/// A value in SSZ and in the Beacon API's JSON.
struct Encoded {
    std::string ssz;
    std::string json;
    bool is_fixed = true;
};

/// The fixed values and the offsets of the others, and then those.
inline Encoded sequence_of(const std::vector<Encoded>& values, std::string_view brackets, bool can_be_fixed) {
    size_t head_size = 0;
    for (const Encoded& value : values) head_size += value.is_fixed ? value.ssz.size() : 4;
    Encoded all{.is_fixed = can_be_fixed};
    std::string tail;
    for (const Encoded& value : values) {
        const auto offset = std::bit_cast<FixedBytes<4>>(static_cast<uint32_t>(head_size + tail.size()));
        all.ssz += value.is_fixed ? value.ssz : as_text(offset);
        if (!value.is_fixed) tail += value.ssz;
        all.is_fixed = all.is_fixed && value.is_fixed;
        all.json.append(all.json.empty() ? "" : ",").append(value.json);
    }
    return {all.ssz + tail, brackets[0] + all.json + brackets[1], all.is_fixed};
}

template <class Type, class Shape = ssz::Plain>
Encoded encode(const Type& value, const consensus::Preset& preset, Shape shape = {}) {
    if constexpr (std::is_same_v<Type, bool>) {
        return {std::string(1, value ? 1 : 0), value ? "true" : "false"};
    } else if constexpr (ssz::Uint64<Type>) {
        return {std::string(as_text(std::bit_cast<FixedBytes<8>>(value))),
                '"' + std::to_string(static_cast<uint64_t>(value)) + '"'};
    } else if constexpr (std::is_same_v<Type, Uint256>) {
        return {{value.big_endian.rbegin(), value.big_endian.rend()}, '"' + value.to_decimal() + '"'};
    } else if constexpr (std::is_convertible_v<const Type&, ByteView>) {
        return {std::string(as_text(value)), '"' + to_hex(value) + '"',
                std::is_same_v<Shape, ssz::Plain> || std::is_same_v<Shape, ssz::Bitvector>};
    } else if constexpr (requires { value.has_value(); }) {
        return encode(value.value(), preset, shape);
    } else if constexpr (ssz::Container<Type>) {
        std::vector<Encoded> fields;
        ssz::each_field(value, preset, [&](std::string_view name, const auto& member, auto member_shape) {
            fields.push_back(encode(member, preset, member_shape));
            fields.back().json.insert(0, '"' + std::string(name) + "\":");
        });
        return sequence_of(fields, "{}", /*can_be_fixed=*/true);
    } else {
        std::vector<Encoded> items;
        items.reserve(value.size());
        for (const auto& item : value) {
            if constexpr (requires { shape.item; }) {
                items.push_back(encode(item, preset, shape.item));
            } else {
                items.push_back(encode(item, preset));
            }
        }
        return sequence_of(items, "[]", /*can_be_fixed=*/std::is_same_v<Shape, ssz::Plain>);
    }
}

}  // namespace chainkeep::fuzz
