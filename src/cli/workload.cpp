#include "cli/loaders.hpp"

#include <set>

#include <fmt/ranges.h>

#include "codec/text.hpp"
#include "engine/network.hpp"

namespace chainkeep::cli {

bool is_enabled(const Options& options, std::string_view loader) {
    // These two always run, as every other loader needs them.
    std::set<std::string_view> known{"genesis", "specs"};
    for (const LoaderInfo* info : loaders_of(Layer::consensus)) known.insert(info->name);
    bool enabled = options.loaders.empty();
    for (const std::string& name : options.loaders) {
        if (!known.contains(to_lower(name)))
            throw UsageError("there is no loader '{}'; there are {}", excerpt(name), fmt::join(known, ", "));
        enabled = enabled || to_lower(name) == loader;
    }
    return enabled;
}

}  // namespace chainkeep::cli
