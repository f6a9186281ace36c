#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.hpp"
#include "codec/ssz/shape.hpp"

namespace chainkeep::ssz {

static_assert(std::endian::native == std::endian::little, "SSZ integers are copied as they are");

/// Reads values from their SSZ bytes, which their views then point into.
template <class Preset>
class BinaryReader {
  public:
    explicit BinaryReader(const Preset& preset) : preset_(preset) {}

    template <class Type>
        requires(!Container<Type>)
    void read(ByteView in, Type& out, Plain /*shape*/) const {
        if (in.size() != sizeof out) throw BadData("expected {} bytes, got {}", sizeof out, in.size());
        if (std::is_same_v<Type, bool> && in[0] > 1) throw BadData("expected true or false");
        if constexpr (std::is_same_v<Type, Uint256>) {
            std::ranges::reverse_copy(in, out.big_endian.begin());
        } else {
            std::memcpy(&out, in.data(), sizeof out);
        }
    }

    template <class Type>
    void read(ByteView in, std::optional<Type>& out, Plain shape) const {
        read(in, out.emplace(), shape);
    }

    void read(ByteView in, std::optional<ByteView>& out, OfBytes auto shape) const { read(in, out.emplace(), shape); }

    void read(ByteView in, ByteView& out, OfBytes auto shape) const {
        check(in, shape);
        out = in;
    }

    template <class Type, class Item>
    void read(ByteView in, std::vector<Type>& out, List<Item> shape) const {
        const auto item_size = fixed_size(Type{}, shape.item);
        const size_t stride = item_size.value_or(offset_size);
        const size_t head_size = item_size || in.empty() ? in.size() : offset_at(in, 0);
        if (head_size % stride != 0 || (head_size == 0 && !in.empty())) throw BadData("a list ends inside an item");
        check_limit(head_size / stride, shape.max_items, "items");
        out.resize(head_size / stride);
        for (size_t i = 0; i < out.size(); ++i) {
            within(i, [&] {
                const size_t begin = item_size ? i * stride : offset_at(in, i * stride);
                const size_t end = i + 1 == out.size() ? in.size()
                                   : item_size         ? begin + stride
                                                       : offset_at(in, (i + 1) * stride);
                read(slice(in, begin, end), out[i], shape.item);
            });
        }
    }

    void read(ByteView in, Container auto& out, Plain /*shape*/) const {
        std::vector<size_t> offsets;
        size_t head_size = 0;
        each_field(out, preset_, [&](std::string_view name, auto& member, auto shape) {
            const auto size = fixed_size(member, shape);
            within(name, [&] {
                size ? read(slice(in, head_size, head_size + *size), member, shape)
                     : offsets.push_back(offset_at(in, head_size));
            });
            head_size += size.value_or(offset_size);
        });
        offsets.push_back(in.size());
        if (offsets.front() != head_size) throw BadData("the fixed fields do not end at byte {}", head_size);

        auto offset = offsets.begin();
        each_field(out, preset_, [&](std::string_view name, auto& member, auto shape) {
            if (fixed_size(member, shape)) return;
            within(name, [&] { read(slice(in, offset[0], offset[1]), member, shape); });
            ++offset;
        });
    }

  private:
    static constexpr size_t offset_size = 4;

    static ByteView slice(ByteView in, size_t begin, size_t end) {
        if (begin > end || end > in.size()) throw BadData("bytes {} to {} are not within {}", begin, end, in.size());
        return in.subspan(begin, end - begin);
    }

    static size_t offset_at(ByteView in, size_t at) {
        uint32_t offset = 0;
        std::memcpy(&offset, slice(in, at, at + offset_size).data(), offset_size);
        if (offset > in.size()) throw BadData("offset {} is not within {} bytes", offset, in.size());
        return offset;
    }

    /// Nothing for a type whose size varies.
    template <class Type, class Shape>
    std::optional<size_t> fixed_size(const Type& value, Shape shape) const {
        if constexpr (std::is_same_v<Shape, Bitvector>) {
            return (shape.bits + 7) / 8;
        } else if constexpr (!std::is_same_v<Shape, Plain>) {
            return std::nullopt;
        } else if constexpr (requires { value.has_value(); }) {
            return fixed_size(typename Type::value_type{}, shape);
        } else if constexpr (Container<Type>) {
            std::optional<size_t> total = 0;
            each_field(value, preset_, [&](std::string_view /*name*/, const auto& member, auto member_shape) {
                const auto size = total ? fixed_size(member, member_shape) : std::nullopt;
                total = size ? std::optional(*total + *size) : std::nullopt;
            });
            return total;
        } else {
            return sizeof value;
        }
    }

    const Preset& preset_;
};

template <Container Type>
Type from_binary(ByteView bytes, const auto& preset) {
    Type value;
    BinaryReader(preset).read(bytes, value, Plain{});
    return value;
}

}  // namespace chainkeep::ssz
