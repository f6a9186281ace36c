#pragma once

#include "codec/hex.hpp"
#include "codec/json.hpp"
#include "codec/number.hpp"

namespace chainkeep::execution {

/// A tolerant reading leaves out what is missing or unreadable, where an exact one throws BadData.
enum class Reading : uint8_t { exact, tolerant };

/// Hex as the API has it, or as some nodes write it: a JSON number, decimal text, or true and false.
Uint256 read_quantity(Json json);
uint64_t read_small_quantity(Json json);
/// Fills `out`. Some nodes drop the leading zeros, as from a quantity.
void read_fixed_bytes(Json json, std::span<uint8_t> out);

/// An object of a JSON-RPC reply. Its members are read into the type of the variable that takes them.
class RpcObject {
  public:
    RpcObject(Json json, Arena& arena, Reading reading = Reading::exact)
        : json_(json), arena_(arena), reading_(reading) {}

    Arena& arena() const { return arena_; }
    bool is_tolerant() const { return reading_ == Reading::tolerant; }
    RpcObject tolerant() const { return {json_, arena_, Reading::tolerant}; }

    bool has(std::string_view key) const { return json_.find(key).has_value(); }
    /// A member's text, if it is one.
    std::optional<std::string_view> text(std::string_view key) const {
        const auto member = json_.find(key);
        return member && member->is_text() ? std::optional(member->text()) : std::nullopt;
    }
    bool has_hex(std::string_view key, size_t size) const { return text(key).value_or("").size() == 2 + 2 * size; }

    /// A member that no reading can do without.
    template <class Value>
    void read(std::string_view key, Value& out) const {
        const Json member = json_[key];
        within(key, [&] { parse(member, out); });
    }

    /// A member that may be missing or null.
    template <class Value>
    void read(std::string_view key, std::optional<Value>& out) const {
        if (const auto member = json_.find(key)) within(key, [&] { parse(*member, out); });
    }

    /// A member that only a tolerant reading can do without.
    template <class Value>
    void expect(std::string_view key, std::optional<Value>& out) const {
        is_tolerant() ? read(key, out) : read(key, out.emplace());
    }

    /// The same for a plain variable. False if it is left as it was.
    template <class Value>
    bool expect(std::string_view key, Value& out) const {
        std::optional<Value> value;
        expect(key, value);
        if (value) out = std::move(*value);
        return value.has_value();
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
            out.read_from(RpcObject(json, arena_, reading_));
        } else if constexpr (std::is_same_v<Value, bool>) {
            out = json.boolean();
        } else if constexpr (std::is_same_v<Value, uint64_t>) {
            out = read_small_quantity(json);
        } else if constexpr (std::is_same_v<Value, Uint256>) {
            out = read_quantity(json);
        } else if constexpr (std::is_same_v<Value, ByteView>) {
            out = json.text().empty() ? ByteView() : read_hex(json.text(), arena_);
        } else {
            read_fixed_bytes(json, out);
        }
    }

    template <class Value>
    void parse(Json json, std::optional<Value>& out) const {
        try {
            parse(json, out.emplace());
        } catch (const BadData&) {
            if (!is_tolerant()) throw;
            out.reset();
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
    Reading reading_;
};

}  // namespace chainkeep::execution
