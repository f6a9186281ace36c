#pragma once

#include "cli/settings/contract_entry.hpp"

namespace chainkeep::cli {

/// Which of an event's parameters has this name, in the ABI or else as a column.
std::optional<size_t> find_parameter(const execution::abi::Event& event, const std::string& name);

/// Narrows the topics of each event that indexes an argument in `where`. Throws UsageError if none does.
void apply_where(const std::vector<ArgumentFilter>& where, std::vector<execution::Contract::WantedEvent>& events);

}  // namespace chainkeep::cli
