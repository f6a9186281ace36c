#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace chainkeep {

/// A string with this much spare capacity is parsed where it is.
inline constexpr size_t json_padding = 64;

/// A value inside a JsonDocument, which must outlive it. Asking for another type than it has throws BadData.
class Json {
  public:
    /// A member that must be there.
    Json operator[](std::string_view key) const {
        const auto member = find(key);
        if (!member) refuse_missing(key);
        return *member;
    }
    /// A member, unless it is missing or null.
    std::optional<Json> find(std::string_view key) const {
        const Json* member = find_even_null(key);
        return member != nullptr && !member->is_null() ? std::optional(*member) : std::nullopt;
    }
    const Json* find_even_null(std::string_view key) const {
        for (const Json& member : members()) {
            if (member.key_size_ == key.size() && member.key_start_ == start_of(key) && member.key() == key)
                return &member;
        }
        return nullptr;
    }

    /// `parse` of a member's `scalar`, with the key in any error.
    auto read(std::string_view key, auto&& parse) const {
        const Json member = (*this)[key];
        return within(key, [&] { return parse(member.scalar()); });
    }

    bool is_null() const { return kind_ == Kind::null; }
    bool is_text() const { return kind_ == Kind::text; }
    bool is_array() const { return kind_ == Kind::array; }
    bool is_object() const { return kind_ == Kind::object; }

    std::string_view text() const { return expect(Kind::text, "a string").characters(); }
    /// The same, or a number as it was written: some nodes leave out the quotes that their API calls for.
    std::string_view scalar() const { return kind_ == Kind::number ? characters() : text(); }
    bool boolean() const { return expect(Kind::boolean, "true or false").characters() == "true"; }
    std::span<const Json> items() const { return expect(Kind::array, "an array").children(); }
    std::span<const Json> members() const { return expect(Kind::object, "an object").children(); }
    /// Of a member.
    std::string_view key() const { return {key_, key_size_}; }

    /// An array or an object as it was written, byte for byte.
    std::string_view source() const;
    /// The value as JSON without white space.
    std::string compact() const;

  private:
    friend class JsonParser;
    enum class Kind : uint8_t { null, boolean, number, text, array, object };

    static char start_of(std::string_view key) { return key.empty() ? '\0' : key.front(); }
    [[noreturn]] static void refuse_missing(std::string_view key);
    [[noreturn]] static void refuse_as(std::string_view expected);

    const Json& expect(Kind kind, std::string_view name) const {
        if (kind_ != kind) refuse_as(name);
        return *this;
    }
    std::string_view characters() const { return {static_cast<const char*>(data_), size_}; }
    std::span<const Json> children() const { return {static_cast<const Json*>(data_), size_}; }

    const char* key_ = nullptr;
    /// Characters, or children. After the last child comes a text with the source.
    const void* data_ = nullptr;
    uint32_t size_ = 0;
    uint16_t key_size_ = 0;
    char key_start_ = 0;
    Kind kind_ = Kind::null;
};

/// Parsed and validated JSON. Its values point into the text, so a reply is scanned once and no string is copied.
class JsonDocument {
  public:
    static constexpr size_t deepest = 128;
    static constexpr size_t most_values = 16'000'000;

    /// Each throws BadData. These two keep the text.
    explicit JsonDocument(std::string_view text) : JsonDocument(text, text.size()) {}
    explicit JsonDocument(std::same_as<std::string> auto&& text) : kept_(std::forward<decltype(text)>(text)) {
        parse_kept();
    }
    /// `text` must outlive this, unless its `capacity` has no `json_padding` to spare.
    JsonDocument(std::string_view text, size_t capacity);
    JsonDocument(const JsonDocument&) = delete;
    JsonDocument& operator=(const JsonDocument&) = delete;

    Json root() const { return root_; }

  private:
    void parse_kept();
    void parse(std::string_view padded);

    std::string kept_;
    std::pmr::monotonic_buffer_resource values_;
    Json root_;
};

/// A value that keeps its document alive.
struct SharedJson {
    SharedJson() = default;
    template <std::convertible_to<std::string_view> Text>
    explicit SharedJson(Text&& text)
        : document(std::make_shared<const JsonDocument>(std::forward<Text>(text))), json(document->root()) {}

    SharedJson part(Json inner) const {
        SharedJson shared = *this;
        shared.json = inner;
        return shared;
    }

    std::shared_ptr<const JsonDocument> document;
    Json json;
};

/// How many of an array's items to make room for before any is read. Each may be 2 bytes of JSON, and 500 of memory.
inline size_t room_for(std::span<const Json> items) {
    constexpr size_t most = 4096;
    return items.size() < most ? items.size() : most;
}

/// `text` as a JSON string, quotes included.
std::string json_string(std::string_view text);

}  // namespace chainkeep
