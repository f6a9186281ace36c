#pragma once

#include "api/http/parameters.hpp"
#include "api/http/turns.hpp"
#include "api/query/layer_reader.hpp"
#include "api/stream/store_watch.hpp"

namespace chainkeep::api {

/// A quarter of the connections, so that the rest of the API and the probes keep theirs.
inline constexpr size_t most_streams = 64;
inline constexpr size_t default_event_rows = 1000;
inline constexpr double keep_alive_seconds = 10;

/// The open streams of server-sent events. It must outlive them.
class Streams {
  public:
    Streams(StoreReader& consensus, StoreReader& execution) : watches_{StoreWatch(consensus), StoreWatch(execution)} {}

    /// Follows the table that `arguments` name. A bad request, or one too many, gets an error in place of a stream.
    Response open(LayerReader& reader, Arguments arguments);

  private:
    class Stream;

    std::array<StoreWatch, 2> watches_;
    /// Streams that catch up take none of the turns of other requests.
    Turns turns_{4};
    std::atomic<size_t> open_ = 0;
};

}  // namespace chainkeep::api
