#pragma once

#include <array>
#include <concepts>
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

/// A string with this much spare capacity is parsed where it is.
inline constexpr size_t json_padding = 64;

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
    friend class JsonMembers;
    [[maybe_unused]] std::array<uintptr_t, 2> element_;
};

/// An object whose members are looked up many times, which it makes several times as fast.
class JsonMembers {
  public:
    explicit JsonMembers(Json object);

    Json operator[](std::string_view key) const {
        const auto member = find(key);
        return member ? *member : object_[key];
    }

    std::optional<Json> find(std::string_view key) const {
        const uint32_t wanted = fingerprint(key);
        for (size_t i = 0; i < count_; ++i) {
            if (fingerprints_[i] == wanted && members_[i].key() == key) return members_[i].value;
        }
        return count_ == capacity ? object_.find(key) : std::nullopt;
    }

  private:
    static constexpr size_t capacity = 32;

    static uint32_t fingerprint(std::string_view key) {
        return key.empty() ? 0 : static_cast<uint32_t>(key.size() << 8 | static_cast<uint8_t>(key.front()));
    }

    struct Member {
        const char* key_data;
        size_t key_size;
        Json value;
        std::string_view key() const { return {key_data, key_size}; }
    };

    Json object_;
    /// The first that are not null.
    size_t count_ = 0;
    std::array<uint32_t, capacity> fingerprints_;
    std::array<Member, capacity> members_;
};

/// Parsed and validated JSON. It does not refer to the text that it came from.
class JsonDocument {
  public:
    explicit JsonDocument(std::string_view text) : JsonDocument(text, /*is_padded=*/false) {}
    /// It is not copied first if it has `json_padding` to spare.
    explicit JsonDocument(const std::same_as<std::string> auto& text)
        : JsonDocument(text, text.capacity() >= text.size() + json_padding) {}
    JsonDocument(const JsonDocument&) = delete;
    JsonDocument& operator=(const JsonDocument&) = delete;
    ~JsonDocument();

    Json root() const { return root_; }

  private:
    JsonDocument(std::string_view text, bool is_padded);

    struct Parser;
    static std::unique_ptr<Parser>& spare_parser();

    std::unique_ptr<Parser> parser_;
    Json root_{};
};

/// An object's members, each as the text that stands for it.
using RawMembers = std::map<std::string_view, std::string_view>;

/// Takes apart one object, or an array of them, without reading the members' values. The views point into `text`,
/// whose capacity may grow. Throws BadData.
std::vector<RawMembers> split_objects(std::string& text);

/// `text` as a JSON string, quotes included.
std::string json_string(std::string_view text);

}  // namespace chainkeep
