#pragma once

#include "cli/settings/parser.hpp"
#include "execution/events/contract.hpp"

namespace chainkeep::cli {

/// The flags that name contracts. They may come in any order, so they are read once all are known.
class ContractFlags {
  public:
    void declare(const Settings& verb);
    /// Throws UsageError.
    std::vector<execution::Contract> read() const;

  private:
    std::vector<std::string> contracts_;
    std::vector<std::string> abis_;
    std::vector<std::string> events_;
    std::vector<std::string> files_;
};

}  // namespace chainkeep::cli
