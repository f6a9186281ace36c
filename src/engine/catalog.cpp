#include "engine/catalog.hpp"

#include "consensus/blocks/loader.hpp"
#include "consensus/datasets/all.hpp"
#include "consensus/network_tables.hpp"
#include "execution/loader.hpp"

namespace chainkeep {

std::vector<const LoaderInfo*> loaders_of(Layer layer) {
    if (layer == Layer::execution) return {&execution::blocks_info()};
    std::vector<const LoaderInfo*> loaders{&consensus::blocks_info()};
    for (const consensus::Dataset* dataset : consensus::all_datasets()) loaders.push_back(&dataset->info);
    return loaders;
}

Tables tables_of(Layer layer) {
    Tables tables;
    for (const LoaderInfo* loader : loaders_of(layer)) tables.append_range(loader->tables());
    if (layer == Layer::consensus) tables.append_range(consensus::network_tables());
    return tables;
}

}  // namespace chainkeep
