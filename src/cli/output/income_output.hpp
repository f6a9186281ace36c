#pragma once

#include "cli/settings/options.hpp"
#include "staking/income.hpp"

namespace chainkeep::cli {

/// Whole UTC days, up to but not including `until`.
struct Period {
    Timestamp since;
    Timestamp until;
};

/// `units / divisor` in decimal, with every digit. The divisor must have no prime factor but 2 and 5.
std::string exact_decimal(staking::Wei units, staking::Wei divisor);

/// Prints the statement as `--by` and `--format` say.
void print_income(const staking::Statement& statement, Period period, const consensus::ChainSpec& spec, bool is_whole,
                  const Options& options);

}  // namespace chainkeep::cli
