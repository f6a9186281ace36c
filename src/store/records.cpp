#include "store/records.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include <unistd.h>

namespace chainkeep {

std::string_view name_of(ChangeKind kind) {
    return std::array{"appended", "replaced", "rolled_back", "expired"}.at(std::to_underlying(kind));
}

const std::string& worker_id() {
    static const std::string id = [] {
        std::array<char, 256> host{};
        gethostname(host.data(), host.size() - 1);
        return fmt::format("{}:{}", host.data(), getpid());
    }();
    return id;
}

std::optional<Checkpoint> checkpoint_of(std::string_view loader, std::vector<Checkpoint> checkpoints) {
    const auto found = std::ranges::find(checkpoints, loader, &Checkpoint::loader);
    return found == checkpoints.end() ? std::nullopt : std::optional(std::move(*found));
}

}  // namespace chainkeep
