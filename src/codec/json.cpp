#include "codec/json.hpp"

#include <bit>

#include <simdjson.h>

#include "codec/text.hpp"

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

[[noreturn]] void refuse(simdjson::error_code error) {
    const std::string_view reason = simdjson::error_message(error);
    throw BadData("not valid JSON ({})", reason.substr(0, reason.find(':')));
}

RawMembers raw_members(simdjson::ondemand::object object) {
    RawMembers members;
    for (simdjson::ondemand::field field : object) {
        const std::string_view key = field.escaped_key();
        members.emplace(key, trim(field.value().raw_json().value()));
    }
    return members;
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

bool Json::is_null() const {
    return unwrap(*this).is_null();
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

JsonMembers::JsonMembers(Json object) : object_(object) {
    for (const auto [key, value] : as<dom::object>(object, "an object")) {
        if (count_ == capacity) return;
        if (value.is_null()) continue;
        fingerprints_[count_] = fingerprint(key);
        members_[count_++] = {key.data(), key.size(), wrap(value)};
    }
}

struct JsonDocument::Parser : dom::parser {};

/// A parser's buffers are many times the size of its text, so each thread keeps the last one for its next document.
std::unique_ptr<JsonDocument::Parser>& JsonDocument::spare_parser() {
    thread_local std::unique_ptr<Parser> spare;
    return spare;
}

JsonDocument::JsonDocument(std::string_view text, bool is_padded)
    : parser_(spare_parser() ? std::move(spare_parser()) : std::make_unique<Parser>()) {
    dom::element root;
    if (const auto error = parser_->parse(text.data(), text.size(), /*realloc_if_needed=*/!is_padded).get(root))
        refuse(error);
    root_ = wrap(root);
}

JsonDocument::~JsonDocument() {
    spare_parser() = std::move(parser_);
}

std::vector<RawMembers> split_objects(std::string& text) {
    thread_local simdjson::ondemand::parser parser;
    static_assert(json_padding >= simdjson::SIMDJSON_PADDING);
    text.reserve(text.size() + json_padding);
    try {
        simdjson::ondemand::document document = parser.iterate(text.data(), text.size(), text.capacity());
        if (document.type() != simdjson::ondemand::json_type::array) return {raw_members(document.get_object())};
        std::vector<RawMembers> objects;
        for (const simdjson::ondemand::object object : document.get_array()) objects.push_back(raw_members(object));
        return objects;
    } catch (const simdjson::simdjson_error& error) {
        refuse(error.error());
    }
}

std::string json_string(std::string_view text) {
    simdjson::builder::string_builder builder;
    builder.escape_and_append_with_quotes(text);
    return std::string(builder.view().value());
}

}  // namespace chainkeep
