#pragma once

#include <functional>

#include "codec/json.hpp"

namespace chainkeep {

/// Reads JSON that is too large to hold, if nearly all of it is one array of objects. It only finds where the items
/// end; every byte is still parsed, and so validated, by a JsonDocument.
class JsonArrayStream {
  public:
    using Visitor = std::function<void(std::span<const Json>)>;

    /// `visit` gets the items of the array that is the value of `key`, about `batch_bytes` at a time.
    JsonArrayStream(std::string_view key, Visitor visit, size_t batch_bytes = 1 << 20)
        : quoted_key_(fmt::format(R"("{}")", key)), visit_(std::move(visit)), batch_bytes_(batch_bytes) {}

    /// Each throws BadData.
    void feed(std::string_view bytes);
    /// Gives the rest of the text, in which that array is empty.
    std::string finish();

  private:
    size_t scan(std::string_view bytes);
    bool is_at_key() const;
    void visit_items();

    std::string quoted_key_;
    Visitor visit_;
    size_t batch_bytes_;
    /// What is outside the array, and its items that are not yet visited.
    std::string rest_;
    std::string items_;
    enum class Place : uint8_t { before, inside, after } place_ = Place::before;
    size_t depth_ = 0;
    /// A batch has ended at a comma.
    bool is_cut_ = false;
    bool in_string_ = false;
    bool escaped_ = false;
};

}  // namespace chainkeep
