#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace chainkeep {

/// A value inside a JsonDocument, which must outlive it. Asking for another type than it has throws BadData.
/// This is simdjson's element, wrapped so that one file pays for its header.
class Json {
  public:
    /// A member that must be there.
    Json operator[](std::string_view key) const;
    /// A member, unless it is missing or null.
    std::optional<Json> find(std::string_view key) const;

    /// `parse` of a member's text, with the key in any error.
    auto read(std::string_view key, auto&& parse) const {
        const Json member = (*this)[key];
        return within(key, [&] { return parse(member.text()); });
    }

    bool is_null() const;
    bool is_text() const;
    std::string_view text() const;
    bool boolean() const;
    std::vector<Json> items() const;
    std::vector<std::pair<std::string_view, Json>> members() const;

    /// The value as JSON without white space.
    std::string compact() const;

  private:
    friend class JsonDocument;
    [[maybe_unused]] std::array<uintptr_t, 2> element_{};
};

/// Parsed and validated JSON. It does not refer to the text that it came from.
class JsonDocument {
  public:
    explicit JsonDocument(std::string_view text);
    JsonDocument(const JsonDocument&) = delete;
    JsonDocument& operator=(const JsonDocument&) = delete;
    ~JsonDocument();

    Json root() const { return root_; }

  private:
    struct Parser;
    static std::unique_ptr<Parser>& spare_parser();

    std::unique_ptr<Parser> parser_;
    Json root_;
};

/// A string with this much spare capacity is split where it is.
inline constexpr size_t json_padding = 64;

/// An object's members, each as the text that stands for it.
using RawMembers = std::map<std::string_view, std::string_view>;

/// Takes apart one object, or an array of them, without reading the members' values. The views point into `text`,
/// whose capacity may grow. Throws BadData.
std::vector<RawMembers> split_objects(std::string& text);

/// `text` as a JSON string, quotes included.
std::string json_string(std::string_view text);

}  // namespace chainkeep
