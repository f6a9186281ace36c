#include "catalogue/loaders.hpp"

#include "catalogue/network.hpp"
#include "consensus/blocks/loader.hpp"
#include "consensus/books/loader.hpp"
#include "consensus/dataset_loader.hpp"
#include "consensus/datasets/all.hpp"
#include "consensus/labels.hpp"
#include "consensus/network_tables.hpp"
#include "consensus/payments/loader.hpp"
#include "contracts/registry.hpp"
#include "execution/datasets/all.hpp"
#include "execution/loader.hpp"
#include "execution/traces/loader.hpp"
#include "store/state_tables.hpp"

namespace chainkeep {

std::vector<const LoaderInfo*> loaders_of(Layer layer) {
    const auto infos_of = [](const LoaderInfo& chain, const auto& datasets) {
        std::vector infos{&chain};
        for (const auto* dataset : datasets) infos.push_back(&dataset->info);
        return infos;
    };
    if (layer == Layer::consensus) {
        auto infos = infos_of(consensus::blocks_info(), consensus::all_datasets());
        infos.insert(infos.end(), {&consensus::payments_info(), &consensus::books_info()});
        return infos;
    }
    auto infos = infos_of(execution::blocks_info(), execution::all_datasets());
    infos.insert(infos.end(), {&execution::traces_info(), &execution::events_info()});
    return infos;
}

const LoaderInfo* find_loader(Layer layer, std::string_view name) {
    const auto loaders = loaders_of(layer);
    const auto found = std::ranges::find(loaders, name, &LoaderInfo::name);
    return found == loaders.end() ? nullptr : *found;
}

Tables tables_of(Layer layer) {
    Tables tables;
    for (const LoaderInfo* loader : loaders_of(layer)) tables.append_range(loader->tables());
    if (layer == Layer::consensus) {
        tables.push_back(&consensus::labels_table());
        tables.append_range(consensus::network_tables());
    }
    return tables;
}

StoredTables::StoredTables(StoreReader& store) : all(tables_of(store.layer())) {
    if (store.layer() != Layer::execution) return;
    const auto events = stored_events_loader(store);
    for (const Table& table : events->matcher().tables()) all.push_back(&table);
    owner_ = events;
}

Tables documented_tables(Layer layer) {
    Tables tables = tables_of(layer);
    tables.append_range(state_tables(layer).all());
    return tables;
}

std::shared_ptr<consensus::Filters> filters_of(StoreReader& store, StoreAdmin* admin) {
    consensus::Filters::Keep keep;
    if (admin != nullptr) keep = [admin](const Setting& filter) { admin->add_settings({filter}); };
    return std::make_shared<consensus::Filters>(std::bind_front(&StoreReader::settings, &store), std::move(keep));
}

Catalogue catalogue_of(const consensus::ChainSpec& spec, const std::shared_ptr<consensus::Filters>& filters) {
    const consensus::Network network{std::make_shared<const consensus::ChainSpec>(spec), filters};
    Catalogue catalogue;
    catalogue.add(std::make_unique<consensus::BlocksLoader>(spec));
    for (const consensus::Dataset* dataset : consensus::all_datasets()) catalogue.add(loader_of(*dataset, network));
    catalogue.add(std::make_unique<consensus::PaymentsLoader>(network));
    catalogue.add(std::make_unique<consensus::BooksLoader>(network));
    return catalogue;
}

Catalogue catalogue_of(const execution::Chain& chain, StoreReader& store) {
    Catalogue catalogue;
    catalogue.add(std::make_unique<execution::BlocksLoader>(chain));
    for (const execution::Dataset* dataset : execution::all_datasets()) catalogue.add(loader_of(*dataset));
    catalogue.add(std::make_unique<execution::TracesLoader>(chain));
    catalogue.add(stored_events_loader(store));
    return catalogue;
}

std::optional<Catalogue> stored_catalogue(StoreReader& store) {
    if (store.layer() == Layer::execution)
        return stored_chain(store).transform([&](const execution::Chain& chain) { return catalogue_of(chain, store); });
    return stored_spec(store).transform(
        [&](const consensus::ChainSpec& spec) { return catalogue_of(spec, filters_of(store)); });
}

RangeSet unlinked_rows(const Catalogue& catalogue, const Loader& loader, const Coverage& coverage) {
    RangeSet unlinked = coverage.unlinked(catalogue.chain_of(loader).name());
    // Events have a chain of their own, but are read from the stored blocks where there are any.
    unlinked.add(coverage.unlinked("blocks"));
    return unlinked;
}

}  // namespace chainkeep
