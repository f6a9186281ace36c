#pragma once

#include <functional>

#include "execution/events/definitions.hpp"

/// How what a user asks for joins what a store was asked for before. Only `start_block` and `end_block` take anything
/// away.
namespace chainkeep::execution {

/// Where contracts without a `start_block` start.
struct Starts {
    /// The run's own start, if it has one.
    std::optional<Position> of_run;
    /// Each gives the first block in which any of these addresses can have logged. No address stands for any contract.
    using Deployment = std::function<Position(const std::string& contract, const std::vector<Address>& addresses)>;
    Deployment of_contract;
    Deployment of_factory;
};

/// Throws UsageError if a contract would change the columns of a table.
void add_contracts(Definitions& definitions, const std::vector<Contract>& contracts, const Starts& starts);

/// Moves each contract's start down to `start`, as far as its `start_block` allows.
void lower_starts(Definitions& definitions, Position start);

}  // namespace chainkeep::execution
