#pragma once

#include "api/status/loader_status.hpp"
#include "monitor/verdict.hpp"

namespace chainkeep::api {

struct DatedPosition {
    Position position = 0;
    Timestamp time;
};

struct LayerStatus {
    Layer layer{};
    StoreInfo info;
    /// The reports point into it.
    std::shared_ptr<const Catalogue> catalogue;
    /// Each that has run on the store.
    std::vector<LoaderStatus> loaders;
    std::vector<Notice> notices;

    /// The last of `blocks`, or of `events` in a store with none.
    std::optional<DatedPosition> newest;
    /// Why their table cannot be read. It is a fault, and `newest` is then unknown.
    std::optional<std::string> unreadable;
    /// Only a follower whose nodes answer can tell it.
    std::optional<Position> head;

    std::optional<uint64_t> behind() const;
    std::optional<uint64_t> size_bytes() const;
    /// Those of its writers, and any of `others` that they do not have.
    std::vector<NodeStatus> nodes(std::vector<NodeStatus> others) const;
};

/// `catalogue` is null for a first run that was cut short before it had a network.
LayerStatus read_status(StoreReader& store, std::shared_ptr<const Catalogue> catalogue, const Bounds& bounds = {});

/// The bytes that each loader's tables take. Empty if the store cannot tell.
using Sizes = std::map<std::string, uint64_t, std::less<>>;
Sizes read_sizes(StoreReader& store, const LayerStatus& status);
void set_sizes(LayerStatus& status, const Sizes& sizes);

std::vector<Finding> findings_of(const std::vector<LayerStatus>& layers);
Verdict verdict_of(const std::vector<LayerStatus>& layers);

}  // namespace chainkeep::api
