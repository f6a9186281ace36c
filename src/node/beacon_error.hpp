#pragma once

#include <cstdint>
#include <string_view>

namespace chainkeep {

/// What a beacon node's refusal means for us. Clients agree on few statuses, so the words count too.
enum class BeaconFault : uint8_t {
    /// Another try may do better.
    passing,
    /// The node lacks the route, the state or the blob. Near the head that means "not yet", and further back "no more".
    missing,
    /// The same if the route answers for the head, and else it is passing.
    missing_or_busy,
    /// It may answer if it is asked in another way.
    bad_request,
};

BeaconFault classify_beacon(std::string_view path, long status, std::string_view body);

}  // namespace chainkeep
