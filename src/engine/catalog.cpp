#include "engine/catalog.hpp"

#include "consensus/blocks/loader.hpp"
#include "consensus/datasets/all.hpp"
#include "consensus/network_tables.hpp"
#include "execution/loader.hpp"
#include "store/state_tables.hpp"

namespace chainkeep {

std::vector<const LoaderInfo*> loaders_of(Layer layer) {
    if (layer == Layer::execution) return {&execution::blocks_info()};
    std::vector<const LoaderInfo*> loaders{&consensus::blocks_info()};
    for (const consensus::Dataset* dataset : consensus::all_datasets()) loaders.push_back(&dataset->info);
    return loaders;
}

const LoaderInfo* find_loader(Layer layer, std::string_view name) {
    const auto loaders = loaders_of(layer);
    const auto found = std::ranges::find(loaders, name, &LoaderInfo::name);
    return found == loaders.end() ? nullptr : *found;
}

const consensus::Dataset* dataset_of(const LoaderInfo& loader) {
    for (const consensus::Dataset* dataset : consensus::all_datasets()) {
        if (&dataset->info == &loader) return dataset;
    }
    return nullptr;
}

Tables tables_of(Layer layer) {
    Tables tables;
    for (const LoaderInfo* loader : loaders_of(layer)) tables.append_range(loader->tables());
    if (layer == Layer::consensus) tables.append_range(consensus::network_tables());
    return tables;
}

Tables documented_tables(Layer layer) {
    Tables tables = tables_of(layer);
    tables.append_range(state_tables(layer).all());
    return tables;
}

}  // namespace chainkeep
