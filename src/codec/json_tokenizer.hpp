#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "codec/text.hpp"

namespace chainkeep {

/// Takes the tokens of a JSON text in order. Each text lasts only for the call.
class JsonHandler {
  public:
    enum class Container : uint8_t { object, array };

    virtual ~JsonHandler() = default;

    /// `key` is that of the value in its object, and empty for an array's item or the root.
    virtual void open(std::string_view key, Container container) = 0;
    virtual void close() = 0;
    /// A string, unescaped; or a number, `true` or `false`, as written. A null is not passed on.
    virtual void scalar(std::string_view key, std::string_view text) = 0;
};

/// Validates JSON as it comes, however large or deep it is, with no recursion. It holds only the token that it is in.
class JsonTokenizer {
  public:
    static constexpr size_t longest_token = 128 << 20;

    JsonTokenizer(JsonHandler& handler, size_t deepest) : handler_(handler), deepest_(deepest) {}

    /// Each throws BadData.
    void feed(std::string_view bytes);
    void finish();

  private:
    /// What may come next.
    enum class Expected : uint8_t { value, value_or_end, key, key_or_end, colon, comma_or_end, nothing };
    enum class Inside : uint8_t { nothing, string, word };

    /// Each takes from `bytes` what it has used.
    void skip_byte_order_mark(std::string_view& bytes);
    void read_string(std::string_view& bytes);
    void read_word(std::string_view& bytes);
    void read_mark(char mark);

    void hold(std::string_view part);
    void take_string(std::string_view raw);
    void take_word(std::string_view word);
    void expect_value() const;
    void end_value();

    JsonHandler& handler_;
    size_t deepest_;
    /// The part of a leading byte order mark that has not come yet. It is empty once the text itself has begun.
    std::string_view bom_left_ = byte_order_mark;
    /// The mark that will close each open container.
    std::string closers_;
    Expected expected_ = Expected::value;
    Inside inside_ = Inside::nothing;
    std::string key_;
    /// The start of a token that the last bytes ended in.
    std::string held_;
};

}  // namespace chainkeep
