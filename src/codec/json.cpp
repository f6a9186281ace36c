#include "codec/json.hpp"

#include <algorithm>
#include <limits>
#include <memory>
#include <vector>

#include <simdjson.h>

#include "codec/text.hpp"

namespace chainkeep {

namespace ondemand = simdjson::ondemand;

static_assert(json_padding >= simdjson::SIMDJSON_PADDING);

/// Walks every value with simdjson, which is what validates it, and notes where each is.
class JsonParser {
  public:
    JsonParser(std::string_view padded, std::pmr::memory_resource& memory)
        : text_(padded), has_escapes_(padded.contains('\\')), memory_(memory) {}

    Json read_all() {
        open_.clear();
        take(parser_.iterate(text_.data(), text_.size(), text_.size() + json_padding), document_);
        const Json root = read(document_, 0);
        if (!document_.at_end()) refuse(simdjson::TRAILING_CONTENT);
        return root;
    }

  private:
    using Kind = Json::Kind;

    [[noreturn]] static void refuse(simdjson::error_code error) {
        const std::string_view reason = simdjson::error_message(error);
        throw BadData("not valid JSON ({})", reason.substr(0, reason.find(':')));
    }

    template <class Value>
    [[gnu::always_inline]] static Value& take(simdjson::simdjson_result<Value>&& result, Value& value) {
        if (const auto error = std::move(result).get(value)) refuse(error);
        return value;
    }

    template <class Value>
    [[gnu::always_inline]] static Value take(simdjson::simdjson_result<Value>&& result) {
        Value value{};
        return take(std::move(result), value);
    }

    static Json leaf(Kind kind, const void* data, size_t size) {
        Json json;
        json.kind_ = kind;
        json.data_ = data;
        json.size_ = static_cast<uint32_t>(size);
        return json;
    }

    static Json leaf(Kind kind, std::string_view characters) {
        return leaf(kind, characters.begin(), characters.size());
    }

    /// simdjson's tokens run on to the next one.
    static std::string_view without_space(std::string_view token) {
        while (!token.empty() && static_cast<uint8_t>(token.back()) <= ' ') token.remove_suffix(1);
        return token;
    }

    bool is_escaped(std::string_view raw) const { return has_escapes_ && raw.contains('\\'); }

    /// simdjson refuses an integer that passes 64 bits, as a total difficulty does.
    static bool is_long_integer(std::string_view token) {
        constexpr size_t digits_of_64_bits = 20;
        return token.size() >= digits_of_64_bits && !token.starts_with('0') &&
               token.find_first_not_of("0123456789") == std::string_view::npos;
    }

    /// What simdjson unescapes lasts only until its next document.
    std::string_view keep(std::string_view unescaped) {
        char* copy = static_cast<char*>(memory_.allocate(unescaped.size(), 1));
        return {copy, std::ranges::copy(unescaped, copy).out};
    }

    /// `value` is the document itself, or one inside it.
    [[gnu::always_inline]] Json read(auto& value, size_t depth) {
        if (++count_ > JsonDocument::most_values)
            throw BadData("JSON has over {} million values", JsonDocument::most_values / 1'000'000);
        const auto type = take(value.type());
        const std::string_view token =
            without_space(take(simdjson::simdjson_result<std::string_view>(value.raw_json_token())));
        switch (type) {
            case ondemand::json_type::string:
                if (is_escaped(token)) return leaf(Kind::text, keep(take(value.get_string())));
                take(value.get_raw_json_string());
                return leaf(Kind::text, token.substr(1, token.size() - 2));
            case ondemand::json_type::object: return read_object(take(value.get_object()), token, depth + 1);
            case ondemand::json_type::array: return read_array(take(value.get_array()), token, depth + 1);
            case ondemand::json_type::number:
                if (depth == 0 || !is_long_integer(token)) take(value.get_number());
                return leaf(Kind::number, token);
            default:
                if (token != "null" && token != "true" && token != "false") refuse(simdjson::TAPE_ERROR);
                token == "null" ? take(value.is_null()) : take(value.get_bool());
                return leaf(token == "null" ? Kind::null : Kind::boolean, token);
        }
    }

    Json read_object(ondemand::object object, std::string_view opening, size_t depth) {
        const size_t first = open(depth);
        for (auto result : object) {
            ondemand::field field = take(std::move(result));
            std::string_view key = field.escaped_key();
            if (is_escaped(key)) key = keep(take(field.unescaped_key(false)));
            if (key.size() > std::numeric_limits<uint16_t>::max()) throw BadData("a JSON key is over 64 KB");
            Json member = read(field.value(), depth);
            member.key_ = key.begin();
            member.key_size_ = static_cast<uint16_t>(key.size());
            member.key_start_ = Json::start_of(key);
            open_.push_back(member);
        }
        return close(Kind::object, first, opening);
    }

    Json read_array(ondemand::array array, std::string_view opening, size_t depth) {
        const size_t first = open(depth);
        for (const auto result : array) {
            ondemand::value item = take(auto(result));
            open_.push_back(read(item, depth));
        }
        return close(Kind::array, first, opening);
    }

    size_t open(size_t depth) {
        if (depth > JsonDocument::deepest) throw BadData("JSON is nested over {} deep", JsonDocument::deepest);
        return open_.size();
    }

    Json close(Kind kind, size_t first, std::string_view opening) {
        const char* end = document_.at_end() ? text_.end() : take(document_.current_location());
        open_.push_back(leaf(Kind::text, without_space({opening.begin(), end})));
        const std::span closed = std::span(open_).subspan(first);
        Json* children = std::pmr::polymorphic_allocator<Json>(&memory_).allocate(closed.size());
        std::ranges::uninitialized_copy(closed, std::span(children, closed.size()));
        open_.resize(first);
        return leaf(kind, children, closed.size() - 1);
    }

    /// Each thread keeps these buffers for its next document.
    struct Scratch {
        ondemand::parser parser;
        std::vector<Json> open;
    };
    static Scratch& scratch() {
        thread_local Scratch kept;
        return kept;
    }

    std::string_view text_;
    bool has_escapes_;
    std::pmr::memory_resource& memory_;
    ondemand::parser& parser_ = scratch().parser;
    /// The children so far of the containers that are being read.
    std::vector<Json>& open_ = scratch().open;
    ondemand::document document_;
    size_t count_ = 0;
};

void Json::refuse_missing(std::string_view key) {
    BadData error("missing");
    error.prefix_path(key);
    throw BadData(std::move(error));
}

void Json::refuse_as(std::string_view expected) {
    throw BadData("expected {}", expected);
}

std::string_view Json::source() const {
    if (!is_array() && !is_object()) refuse_as("an array or an object");
    return std::to_address(children().end())->characters();
}

std::string Json::compact() const {
    if (is_text()) return json_string(text());
    if (!is_array() && !is_object()) return is_null() ? "null" : std::string(characters());
    const std::string_view written = source();
    std::string compacted(written.size() + json_padding, '\0');
    size_t size = 0;
    if (simdjson::minify(written.begin(), written.size(), compacted.data(), size) != simdjson::SUCCESS)
        throw Error("valid JSON could not be compacted");
    compacted.resize(size);
    return compacted;
}

JsonDocument::JsonDocument(std::string_view text, size_t capacity) {
    if (capacity >= text.size() + json_padding) {
        parse(text);
        return;
    }
    kept_.reserve(text.size() + json_padding);
    kept_ = text;
    parse(kept_);
}

void JsonDocument::parse_kept() {
    kept_.reserve(kept_.size() + json_padding);
    parse(kept_);
}

void JsonDocument::parse(std::string_view padded) {
    root_ = JsonParser(padded, values_).read_all();
}

std::string json_string(std::string_view text) {
    simdjson::builder::string_builder builder;
    builder.escape_and_append_with_quotes(text);
    return std::string(builder.view().value());
}

}  // namespace chainkeep
