#pragma once

#include "api/status/store_flags.hpp"
#include "cli/settings/options.hpp"
#include "engine/repair/findings.hpp"

namespace chainkeep::cli {

/// The flags by which another command would name the same store. They hold no password.
std::string store_flags_of(const Options& options);
/// The same for a shell that has not this process's folder or settings.
api::StoreFlags store_flags_for_anywhere(const Options& options);

/// What happened, and then the command that replaces the stored chain.
std::string explain(const ChainParted& parted, const Options& options);

size_t count_faults(const std::vector<Finding>& findings);

/// A line for each, and below it the command that mends it.
void print_findings(const std::vector<Finding>& findings, const Options& options);
/// The count of faults, and what the commands still need.
void print_conclusion(const std::vector<Finding>& findings, const Options& options, size_t other_faults = 0);
/// With the members `faults` and `findings`.
JsonObject findings_json(const std::vector<Finding>& findings, const Options& options);

}  // namespace chainkeep::cli
