#pragma once

#include "cli/workload.hpp"

/// What the verbs do about a store of an older format.
namespace chainkeep::cli {

/// The command that upgrades the store, as it can be run.
std::string upgrade_command(const Options& options);

/// For a verb that only reads, and needs every table. Throws, naming that command, if a layer is not upgraded.
void require_upgraded(const Stores& stores, const Options& options);

/// For a verb that writes, and reads tables first.
void upgrade_if_due(const Stores& stores);

}  // namespace chainkeep::cli
