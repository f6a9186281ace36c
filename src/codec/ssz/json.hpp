#pragma once

#include <fmt/ranges.h>

#include "codec/hex.hpp"
#include "codec/json.hpp"
#include "codec/ssz/shape.hpp"

namespace chainkeep::ssz {

/// Reads values from the Beacon API's JSON: integers are decimal strings, and bytes and bits are hex.
template <class Preset>
class JsonReader {
  public:
    JsonReader(const Preset& preset, Arena& arena) : preset_(preset), arena_(arena) {}

    template <Uint64 Type>
    void read(Json in, Type& out, Plain /*shape*/) const {
        out = Type{parse_uint64(in.scalar())};
    }

    void read(Json in, bool& out, Plain /*shape*/) const { out = in.boolean(); }

    void read(Json in, Uint256& out, Plain /*shape*/) const { out = Uint256::from_decimal(in.scalar()); }

    template <size_t Size>
    void read(Json in, FixedBytes<Size>& out, Plain /*shape*/) const {
        read_hex(in.text(), out);
    }

    template <size_t Size>
    void read(Json in, std::array<Hash, Size>& out, Plain shape) const {
        const auto items = in.items();
        if (items.size() != Size) throw BadData("expected {} items, got {}", Size, items.size());
        for (size_t i = 0; i < Size; ++i) within(i, [&] { read(items[i], out[i], shape); });
    }

    template <class Type>
    void read(Json in, std::optional<Type>& out, auto shape) const {
        read(in, out.emplace(), shape);
    }

    void read(Json in, ByteView& out, auto shape) const {
        out = read_hex(in.text(), arena_);
        check(out, shape);
    }

    template <class Type, class Item>
    void read(Json in, std::vector<Type>& out, List<Item> shape) const {
        const auto items = in.items();
        check_limit(items.size(), shape.max_items, "items");
        out.reserve(room_for(items));
        for (size_t i = 0; i < items.size(); ++i) within(i, [&] { read(items[i], out.emplace_back(), shape.item); });
    }

    void read(Json in, Container auto& out, Plain /*shape*/) const {
        each_field(out, preset_, [&](std::string_view name, auto& member, auto shape) {
            const Json value = in[name];
            within(name, [&] { read(value, member, shape); });
        });
    }

  private:
    const Preset& preset_;
    Arena& arena_;
};

template <Container Type>
Type from_json(Json json, const auto& preset, Arena& arena) {
    Type value;
    JsonReader(preset, arena).read(json, value, Plain{});
    return value;
}

/// The Beacon API's JSON for a value, without white space.
template <class Type>
std::string to_json(const Type& value, const auto& preset) {
    std::vector<std::string> parts;
    if constexpr (Uint64<Type>) {
        return fmt::format(R"("{}")", static_cast<uint64_t>(value));
    } else if constexpr (std::is_convertible_v<const Type&, ByteView>) {
        return fmt::format(R"("{}")", to_hex(value));
    } else if constexpr (Container<Type>) {
        each_field(value, preset, [&](std::string_view name, const auto& member, auto /*shape*/) {
            parts.push_back(fmt::format(R"("{}":{})", name, to_json(member, preset)));
        });
        return fmt::format("{{{}}}", fmt::join(parts, ","));
    } else {
        parts.reserve(value.size());
        for (const auto& item : value) parts.push_back(to_json(item, preset));
        return fmt::format("[{}]", fmt::join(parts, ","));
    }
}

}  // namespace chainkeep::ssz
