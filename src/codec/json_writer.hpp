#pragma once

#include <concepts>
#include <optional>
#include <ranges>
#include <string>

#include <fmt/format.h>

#include "base/range.hpp"
#include "codec/json.hpp"

namespace chainkeep {

/// Text that is JSON already. Any other text becomes a string.
struct JsonText {
    std::string text;
};

/// Builds an object: `JsonObject().add("slot", 5).add("name", name)`.
class JsonObject {
  public:
    template <class Value>
    JsonObject& add(std::string_view name, const Value& value);
    std::string text() const { return "{" + members_ + "}"; }

  private:
    std::string members_;
};

template <class Value>
std::string to_json(const Value& value) {
    if constexpr (std::same_as<Value, JsonText>) {
        return value.text;
    } else if constexpr (std::same_as<Value, JsonObject>) {
        return value.text();
    } else if constexpr (std::same_as<Value, std::nullopt_t>) {
        return "null";
    } else if constexpr (std::is_arithmetic_v<Value>) {
        return fmt::to_string(value);
    } else if constexpr (std::convertible_to<Value, std::string_view>) {
        return json_string(value);
    } else if constexpr (std::same_as<Value, Range>) {
        return JsonObject().add("start", value.begin).add("end", value.end).text();
    } else if constexpr (std::same_as<Value, RangeSet>) {
        return to_json(value.ranges());
    } else if constexpr (requires { value.has_value(); }) {
        return value ? to_json(*value) : "null";
    } else {
        std::string items;
        for (const auto& item : value) items.append(items.empty() ? "" : ",").append(to_json(item));
        return "[" + items + "]";
    }
}

template <class Value>
JsonObject& JsonObject::add(std::string_view name, const Value& value) {
    members_.append(members_.empty() ? "" : ",").append(json_string(name)).append(":").append(to_json(value));
    return *this;
}

}  // namespace chainkeep
