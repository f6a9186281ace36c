#pragma once

#include "consensus/loader.hpp"

namespace chainkeep::consensus {

const LoaderInfo& blocks_info();

/// Loads the block of each slot, and every table that comes from it.
class BlocksLoader : public BeaconLoader {
  public:
    using BeaconLoader::BeaconLoader;

    const LoaderInfo& info() const override { return blocks_info(); }
    std::string path(std::string_view block_id) const override;
    std::unique_ptr<Record> decode(std::string reply, Wire wire) const override;
    std::unique_ptr<Record> restore(const StoredRow& raw) const override;
    void add_vacancy(Batch& batch, Position position) const override;
};

}  // namespace chainkeep::consensus
