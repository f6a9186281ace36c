#include "codec/json.hpp"

#include <bit>

#include <simdjson.h>

namespace chainkeep {
namespace {

namespace dom = simdjson::dom;

dom::element unwrap(Json json) {
    return std::bit_cast<dom::element>(json);
}

Json wrap(dom::element element) {
    return std::bit_cast<Json>(element);
}

template <class Type>
Type as(Json json, std::string_view name) {
    Type value;
    if (unwrap(json).get(value) != simdjson::SUCCESS) throw BadData("expected {}", name);
    return value;
}

}  // namespace

Json Json::operator[](std::string_view key) const {
    const auto member = find(key);
    return member ? *member : within(key, [] -> Json { throw BadData("missing"); });
}

std::optional<Json> Json::find(std::string_view key) const {
    dom::element member;
    if (as<dom::object>(*this, "an object")[key].get(member) != simdjson::SUCCESS || member.is_null()) return {};
    return wrap(member);
}

bool Json::is_text() const {
    return unwrap(*this).is_string();
}

std::string_view Json::text() const {
    return as<std::string_view>(*this, "a string");
}

bool Json::boolean() const {
    return as<bool>(*this, "true or false");
}

std::vector<Json> Json::items() const {
    const auto array = as<dom::array>(*this, "an array");
    std::vector<Json> items;
    items.reserve(array.size());
    for (const dom::element item : array) items.push_back(wrap(item));
    return items;
}

std::vector<std::pair<std::string_view, Json>> Json::members() const {
    std::vector<std::pair<std::string_view, Json>> members;
    for (const auto [key, value] : as<dom::object>(*this, "an object")) members.emplace_back(key, wrap(value));
    return members;
}

std::string Json::compact() const {
    return simdjson::minify(unwrap(*this));
}

struct JsonDocument::Parser : dom::parser {};

/// A parser's buffers are many times the size of its text, so each thread keeps the last one for its next document.
std::unique_ptr<JsonDocument::Parser>& JsonDocument::spare_parser() {
    thread_local std::unique_ptr<Parser> spare;
    return spare;
}

JsonDocument::JsonDocument(std::string_view text)
    : parser_(spare_parser() ? std::move(spare_parser()) : std::make_unique<Parser>()) {
    dom::element root;
    if (const auto error = parser_->parse(text.data(), text.size()).get(root)) {
        const std::string_view reason = simdjson::error_message(error);
        throw BadData("not valid JSON ({})", reason.substr(0, reason.find(':')));
    }
    root_ = wrap(root);
}

JsonDocument::~JsonDocument() {
    spare_parser() = std::move(parser_);
}

std::string json_string(std::string_view text) {
    simdjson::builder::string_builder builder;
    builder.escape_and_append_with_quotes(text);
    return std::string(builder.view().value());
}

}  // namespace chainkeep
