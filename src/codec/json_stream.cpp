#include "codec/json_stream.hpp"

#include <algorithm>

#include "codec/text.hpp"

namespace chainkeep {
namespace {

/// Of one item, and of all that is outside the array.
constexpr size_t most_held_bytes = 16 << 20;

}  // namespace

void JsonArrayStream::feed(std::string_view bytes) {
    while (!bytes.empty()) {
        const size_t size = scan(bytes);
        (inside_ != nullptr ? items_ : rest_) += bytes.substr(0, size);
        if (std::max(items_.size(), rest_.size()) > most_held_bytes)
            throw BadData("a part of the reply is over {} MB", most_held_bytes >> 20);
        if (size == bytes.size()) return;

        const char mark = bytes[size];
        bytes.remove_prefix(size + 1);
        if (inside_ == nullptr) {
            inside_ = array_at_key();
            if (inside_ != nullptr && inside_->has_ended) throw BadData("{} is there twice", inside_->quoted_key);
            rest_ += mark;
            continue;
        }
        is_cut_ = is_cut_ || mark == ',';
        visit_items();
        if (mark == ',') continue;
        std::exchange(inside_, nullptr)->has_ended = true;
        is_cut_ = false;
        rest_ += mark;
    }
}

/// How far it is to the next bracket outside the array, to the array's end, or to a comma that ends a full batch.
size_t JsonArrayStream::scan(std::string_view bytes) {
    const bool inside = inside_ != nullptr;
    for (size_t at = 0; at < bytes.size(); ++at) {
        const char byte = bytes[at];
        if (in_string_) {
            in_string_ = std::exchange(escaped_, !escaped_ && byte == '\\') || byte != '"';
        } else if (byte == '"') {
            in_string_ = true;
        } else if (!inside) {
            if (byte == '[') return at;
        } else if (byte == '{' || byte == '[') {
            ++depth_;
        } else if (byte == '}' || byte == ']') {
            if (depth_ == 0) return at;
            --depth_;
        } else if (byte == ',' && depth_ == 0 && items_.size() + at >= batch_bytes_) {
            return at;
        }
    }
    return bytes.size();
}

JsonArrayStream::Array* JsonArrayStream::array_at_key() {
    const std::string_view before = trim_end(rest_);
    if (!before.ends_with(':')) return nullptr;
    const auto found = std::ranges::find_if(arrays_, [&](const Array& array) {
        return trim_end(before.substr(0, before.size() - 1)).ends_with(array.quoted_key);
    });
    return found == arrays_.end() ? nullptr : &*found;
}

void JsonArrayStream::visit_items() {
    // No parser sees the commas between batches.
    if (is_cut_ && trim_end(items_).empty()) throw BadData("not valid JSON (a comma lacks its item)");
    items_.insert(0, "[");
    items_ += ']';
    inside_->visit(JsonDocument(items_, items_.capacity()).root().items());
    items_.clear();
}

std::string JsonArrayStream::finish() {
    for (const Array& array : arrays_) {
        if (!array.has_ended) throw BadData("{} is missing or cut short", array.quoted_key);
    }
    return std::move(rest_);
}

}  // namespace chainkeep
