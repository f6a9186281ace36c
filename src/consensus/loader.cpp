#include "consensus/loader.hpp"

#include <fmt/format.h>

namespace chainkeep::consensus {

Range BeaconLoader::supported() const {
    const ScheduledFork* unknown = spec_.first_unknown_fork();
    return {0, unknown != nullptr ? std::to_underlying(*unknown->slot) : no_end};
}

std::string BeaconLoader::unsupported_reason() const {
    return fmt::format(
        "the {} fork starts at slot {}, and this version of chainkeep cannot decode it; upgrade to go on",
        spec_.first_unknown_fork()->name, supported().end);
}

}  // namespace chainkeep::consensus
