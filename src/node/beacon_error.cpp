#include "node/beacon_error.hpp"

#include <algorithm>
#include <array>

#include "codec/text.hpp"

namespace chainkeep {
namespace {

struct Meaning {
    long status;
    /// In lower case. Empty for any.
    std::string_view words;
    BeaconFault fault;
    std::string_view route = {};
};

/// The first that fits counts.
constexpr std::array meanings{
    Meaning{404, "", BeaconFault::missing},
    Meaning{405, "", BeaconFault::missing},
    Meaning{410, "", BeaconFault::missing},
    Meaning{501, "", BeaconFault::missing},
    // A node that holds too few columns to rebuild a blob.
    Meaning{400, "column", BeaconFault::missing},
    Meaning{500, "column", BeaconFault::missing},
    Meaning{400, "custod", BeaconFault::missing},
    Meaning{500, "custod", BeaconFault::missing},
    Meaning{503, "custod", BeaconFault::missing},
    Meaning{400, "pruned", BeaconFault::missing},
    Meaning{500, "pruned", BeaconFault::missing},
    // Lodestar.
    Meaning{500, "state is unavailable", BeaconFault::missing},
    Meaning{500, "state is not in cache", BeaconFault::missing},
    Meaning{500, "block_not_in_forkchoice", BeaconFault::missing},
    // Grandine.
    Meaning{500, "state not found", BeaconFault::missing},
    // Teku.
    Meaning{400, "invalid epoch range", BeaconFault::missing},
    Meaning{503, "<html", BeaconFault::passing},
    Meaning{503, "<h1", BeaconFault::passing},
    Meaning{503, "", BeaconFault::missing_or_busy, "/duties/proposer/"},
    Meaning{400, "", BeaconFault::bad_request},
};

}  // namespace

BeaconFault classify_beacon(std::string_view path, long status, std::string_view body) {
    const std::string words = to_lower(body);
    const auto* found = std::ranges::find_if(meanings, [&](const Meaning& meaning) {
        return meaning.status == status && words.contains(meaning.words) && path.contains(meaning.route);
    });
    return found == meanings.end() ? BeaconFault::passing : found->fault;
}

}  // namespace chainkeep
