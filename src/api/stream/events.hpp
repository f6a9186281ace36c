#pragma once

#include "api/http/parameters.hpp"
#include "api/query/layer_reader.hpp"

/// What a stream sends, as server-sent events. Each is a step of the walk that a polling client would make.
namespace chainkeep::api {

struct Event {
    /// Empty if there is nothing to tell.
    std::string text;
    /// The cursor to resume from after it.
    std::string id;
    /// Another may follow with no further commit.
    bool has_more = true;
};

/// Tells where the stream begins, so that a client that has had no row can resume too. Throws a Refusal.
Event first_event(const Reading& reading, const Arguments& arguments);
/// What follows the argument `cursor`. Throws a Refusal.
Event next_event(const Reading& reading, const Arguments& arguments);
std::string failure_event(std::string_view error_json);

}  // namespace chainkeep::api
