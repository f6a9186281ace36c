#pragma once

#include <functional>
#include <vector>

#include "codec/json.hpp"

namespace chainkeep {

/// Reads JSON that is too large to hold, if nearly all of it is in arrays of objects. It only finds where the items
/// end; every byte is still parsed, and so validated, by a JsonDocument.
class JsonArrayStream {
  public:
    using Visitor = std::function<void(std::span<const Json>)>;

    /// `visit` gets the items of the array that is the value of `key`, about `batch_bytes` at a time.
    JsonArrayStream(std::string_view key, Visitor visit, size_t batch_bytes = 1 << 20) : batch_bytes_(batch_bytes) {
        add_array(key, std::move(visit));
    }

    /// The same for another array, before any bytes are fed.
    void add_array(std::string_view key, Visitor visit) {
        arrays_.push_back({fmt::format(R"("{}")", key), std::move(visit)});
    }

    /// Each throws BadData.
    void feed(std::string_view bytes);
    /// Gives the rest of the text, in which those arrays are empty.
    std::string finish();

  private:
    struct Array {
        std::string quoted_key;
        Visitor visit;
        bool has_ended = false;
    };

    size_t scan(std::string_view bytes);
    Array* array_at_key();
    void visit_items();

    std::vector<Array> arrays_;
    size_t batch_bytes_;
    /// What is outside the arrays, and the items that are not yet visited.
    std::string rest_;
    std::string items_;
    Array* inside_ = nullptr;
    size_t depth_ = 0;
    /// A batch has ended at a comma.
    bool is_cut_ = false;
    bool in_string_ = false;
    bool escaped_ = false;
};

}  // namespace chainkeep
