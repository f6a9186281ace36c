#include "codec/json_tokenizer.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "codec/json.hpp"

namespace chainkeep {
namespace {

[[noreturn]] void refuse() {
    throw BadData("not valid JSON (a mark is out of place)");
}

/// Whether it is printable ASCII with no escape. It has no early exit, so that the compiler can use vectors.
bool is_plain(std::string_view text) {
    uint8_t unusual = 0;
    for (const char character : text)
        unusual |= static_cast<uint8_t>(static_cast<int8_t>(character) < ' ') | static_cast<uint8_t>(character == '\\');
    return unusual == 0;
}

size_t backslashes_at_end(std::string_view text) {
    return text.size() - (text.find_last_not_of('\\') + 1);
}

}  // namespace

void JsonTokenizer::feed(std::string_view bytes) {
    skip_byte_order_mark(bytes);
    while (!bytes.empty()) {
        if (inside_ == Inside::string) {
            read_string(bytes);
        } else if (inside_ == Inside::word) {
            read_word(bytes);
        } else {
            read_mark(bytes.front());
            if (inside_ != Inside::word) bytes.remove_prefix(1);
        }
    }
}

void JsonTokenizer::finish() {
    feed(" ");
    if (expected_ != Expected::nothing || inside_ != Inside::nothing) throw BadData("not valid JSON (it is cut short)");
}

void JsonTokenizer::skip_byte_order_mark(std::string_view& bytes) {
    for (; !bytes.empty() && !bom_left_.empty(); bytes.remove_prefix(1), bom_left_.remove_prefix(1)) {
        if (bytes.front() == bom_left_.front()) continue;
        if (bom_left_ != byte_order_mark) refuse();
        bom_left_ = {};
        return;
    }
}

void JsonTokenizer::read_mark(char mark) {
    switch (mark) {
        case ' ':
        case '\n':
        case '\r':
        case '\t': return;
        case '"': inside_ = Inside::string; return;
        case ':':
            if (std::exchange(expected_, Expected::value) != Expected::colon) refuse();
            return;
        case ',':
            if (expected_ != Expected::comma_or_end) refuse();
            expected_ = closers_.back() == '}' ? Expected::key : Expected::value;
            return;
        case '{':
        case '[':
            expect_value();
            if (closers_.size() == deepest_) throw BadData("JSON is nested over {} deep", deepest_);
            closers_ += mark == '{' ? '}' : ']';
            expected_ = mark == '{' ? Expected::key_or_end : Expected::value_or_end;
            handler_.open(key_, mark == '{' ? JsonHandler::Container::object : JsonHandler::Container::array);
            return key_.clear();
        case '}':
        case ']':
            if (!closers_.ends_with(mark) || (expected_ != Expected::comma_or_end &&
                                              expected_ != Expected::key_or_end && expected_ != Expected::value_or_end))
                refuse();
            closers_.pop_back();
            handler_.close();
            return end_value();
        default: inside_ = Inside::word;
    }
}

void JsonTokenizer::hold(std::string_view part) {
    if (held_.size() + part.size() > longest_token) throw BadData("a JSON value is over {} MB", longest_token >> 20);
    held_ += part;
}

void JsonTokenizer::read_string(std::string_view& bytes) {
    const size_t quote = bytes.find('"');
    std::string_view raw = bytes.substr(0, quote);
    bytes.remove_prefix(std::min(bytes.size(), raw.size() + 1));
    if (quote == std::string_view::npos || !held_.empty() || raw.ends_with('\\')) {
        hold(raw);
        if (quote == std::string_view::npos) return;
        if (backslashes_at_end(held_) % 2 == 1) return hold("\"");
        raw = held_;
    }
    inside_ = Inside::nothing;
    is_plain(raw) ? take_string(raw) : take_string(JsonDocument(fmt::format(R"("{}")", raw)).root().text());
    held_.clear();
}

void JsonTokenizer::read_word(std::string_view& bytes) {
    const std::string_view part = bytes.substr(0, bytes.find_first_of(",]} \n\r\t"));
    bytes.remove_prefix(part.size());
    hold(part);
    if (bytes.empty()) return;
    inside_ = Inside::nothing;
    take_word(held_);
    held_.clear();
}

void JsonTokenizer::take_string(std::string_view raw) {
    if (expected_ == Expected::key || expected_ == Expected::key_or_end) {
        key_ = raw;
        expected_ = Expected::colon;
        return;
    }
    expect_value();
    handler_.scalar(key_, raw);
    end_value();
}

void JsonTokenizer::take_word(std::string_view word) {
    expect_value();
    const bool is_count = std::ranges::all_of(word, [](char digit) { return digit >= '0' && digit <= '9'; }) &&
                          (word.size() == 1 || word.front() != '0');
    if (word != "null" && (is_count || !JsonDocument(word).root().is_null())) handler_.scalar(key_, word);
    end_value();
}

void JsonTokenizer::expect_value() const {
    if (expected_ != Expected::value && expected_ != Expected::value_or_end) refuse();
}

void JsonTokenizer::end_value() {
    key_.clear();
    expected_ = closers_.empty() ? Expected::nothing : Expected::comma_or_end;
}

}  // namespace chainkeep
