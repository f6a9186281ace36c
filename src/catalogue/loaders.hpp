#pragma once

#include "consensus/filters.hpp"
#include "execution/rules.hpp"
#include "store/store.hpp"
#include "table/catalogue.hpp"

/// The loaders that chainkeep has, and how they are bound to a store's network.
namespace chainkeep {

/// Every built-in loader of a layer, as it is on any network.
std::vector<const LoaderInfo*> loaders_of(Layer layer);
/// Null if there is none.
const LoaderInfo* find_loader(Layer layer, std::string_view name);

/// Every built-in table of a layer, but for its state tables.
Tables tables_of(Layer layer);
/// The same with them.
Tables documented_tables(Layer layer);

/// The built-in tables of a store's layer, and those of its contracts.
class StoredTables {
  public:
    explicit StoredTables(StoreReader& store);

    Tables all;

  private:
    std::shared_ptr<const Loader> owner_;
};

/// The validator filters of a consensus layer. With `admin`, new ones are kept there.
std::shared_ptr<consensus::Filters> filters_of(StoreReader& store, StoreAdmin* admin = nullptr);

Catalogue catalogue_of(const consensus::ChainSpec& spec, const std::shared_ptr<consensus::Filters>& filters);
/// With the contracts that `store` has.
Catalogue catalogue_of(const execution::Chain& chain, StoreReader& store);
/// By the store's own record of its network. Nothing until it has one.
std::optional<Catalogue> stored_catalogue(StoreReader& store);

/// Where the rows of a loader may rest on imported blocks that are not known to be on a node's chain.
RangeSet unlinked_rows(const Catalogue& catalogue, const Loader& loader, const Coverage& coverage);

}  // namespace chainkeep
