#pragma once

#include "codec/hex.hpp"
#include "codec/json.hpp"
#include "codec/number.hpp"

namespace chainkeep::execution {

/// An object of a JSON-RPC reply. Its members are read into the type of the variable that takes them, and a
/// std::optional takes one that is missing or null.
class RpcObject {
  public:
    RpcObject(Json json, Arena& arena) : json_(json), arena_(arena) {}

    bool has(std::string_view key) const { return json_.find(key).has_value(); }
    bool has_hex(std::string_view key, size_t size) const {
        const auto member = json_.find(key);
        return member && member->is_text() && member->text().size() == 2 + 2 * size;
    }

    template <class Value>
    void read(std::string_view key, Value& out) const {
        const Json member = json_[key];
        within(key, [&] { parse(member, out); });
    }

    template <class Value>
    void read(std::string_view key, std::optional<Value>& out) const {
        if (const auto member = json_.find(key)) within(key, [&] { parse(*member, out.emplace()); });
    }

    template <class Value>
    Value get(std::string_view key) const {
        Value value{};
        read(key, value);
        return value;
    }

    template <class Value>
    std::optional<Value> find(std::string_view key) const {
        return get<std::optional<Value>>(key);
    }

  private:
    template <class Value>
    void parse(Json json, Value& out) const {
        if constexpr (requires { out.read_from(*this); }) {
            out.read_from(RpcObject(json, arena_));
        } else if constexpr (std::is_same_v<Value, bool>) {
            out = json.boolean();
        } else if constexpr (std::is_same_v<Value, uint64_t>) {
            // Some nodes send a few quantities as plain numbers.
            out = json.is_text() ? parse_hex_uint64(json.text()) : parse_uint64(json.compact());
        } else if constexpr (std::is_same_v<Value, Uint256>) {
            out = Uint256::from_hex(json.text());
        } else if constexpr (std::is_same_v<Value, ByteView>) {
            out = read_hex(json.text(), arena_);
        } else {
            read_hex(json.text(), out);
        }
    }

    template <class Item>
    void parse(Json json, std::vector<Item>& out) const {
        const std::span items = json.items();
        out.reserve(room_for(items));
        for (size_t i = 0; i < items.size(); ++i) within(i, [&] { parse(items[i], out.emplace_back()); });
    }

    /// Short lists of plain values are many, so they are kept in the arena.
    template <class Item>
        requires(std::is_trivially_destructible_v<Item> && !std::is_same_v<Item, uint8_t>)
    void parse(Json json, std::span<const Item>& out) const {
        const std::span items = json.items();
        Item* parsed = std::pmr::polymorphic_allocator<Item>(&arena_).allocate(items.size());
        for (size_t i = 0; i < items.size(); ++i) within(i, [&] { parse(items[i], *std::construct_at(parsed + i)); });
        out = {parsed, items.size()};
    }

    Json json_;
    Arena& arena_;
};

}  // namespace chainkeep::execution
