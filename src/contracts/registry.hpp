#pragma once

#include "execution/events/loader.hpp"
#include "store/store.hpp"

/// A store keeps each set of definitions that it has had in `store_info`, and never changes one.
namespace chainkeep {

/// The number of the newest definitions, or 0 if the store has no contracts.
size_t definitions_number(StoreReader& store);

std::shared_ptr<const execution::EventsLoader> stored_events_loader(StoreReader& store);

/// Gives `to` each set of definitions that `from` has had, and their tables. False, with nothing done, if it has
/// others.
bool copy_definitions(StoreReader& from, Store& to);

/// Stores what `amend` makes of the newest definitions, if that differs, and creates their tables. It is called again
/// if another process comes first.
void amend_definitions(Store& store, const std::function<void(execution::Definitions&)>& amend);

}  // namespace chainkeep
