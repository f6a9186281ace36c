#pragma once

#include "cli/settings/validator_list.hpp"

namespace chainkeep::cli {

/// Adds the validators of a file's text, which is a list, CSV with a header, or deposit data. Throws UsageError.
void add_validator_file(std::string_view text, std::string_view path, ValidatorList& list);

}  // namespace chainkeep::cli
