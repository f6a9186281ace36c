#pragma once

#include <filesystem>

#include "base/error.hpp"
#include "execution/abi/abi.hpp"
#include "execution/events/contract.hpp"

/// Contracts as the flags and the file give them. Each function throws UsageError.
namespace chainkeep::cli {

/// One key of a `where`.
struct ArgumentFilter {
    struct Value {
        std::string text;
        /// TOML's numbers and booleans are not.
        bool quoted = true;
    };

    std::string argument;
    std::vector<Value> values;
};

/// A contract whose events and factory are still names.
struct ContractEntry {
    struct Factory {
        /// Another entry's name; or else the addresses.
        std::string contract;
        std::vector<Address> addresses;
        std::string event;
        std::string parameter;
    };

    /// Where it was written, which starts each message about it.
    std::string origin;
    std::string name;
    std::vector<Address> addresses;
    std::optional<Factory> factory;
    execution::abi::Abi abi;
    /// Names or signatures. None stands for all of the ABI.
    std::vector<std::string> events;
    std::vector<ArgumentFilter> where;
    std::optional<Position> start_block;
    std::optional<Position> end_block;
};

/// Runs `read`, and puts `place` before the message of any UsageError.
decltype(auto) reading(std::string_view place, auto&& read) {
    try {
        return read();
    } catch (const UsageError& error) {
        throw UsageError("{}: {}", place, error.what());
    }
}

/// The name in snake case.
std::string parse_contract_name(std::string_view text);
/// In any letter case; a checksum is not checked.
Address parse_address(std::string_view text);
/// A built-in ABI's name, a file's path from `folder`, or signatures.
execution::abi::Abi load_abi(const std::string& source, const std::filesystem::path& folder);

/// The entries of a TOML file, in the order of their keys.
std::vector<ContractEntry> read_contracts_file(const std::string& path);

/// Looks up what the entries name, and puts each contract after its factory.
std::vector<execution::Contract> resolve_contracts(const std::vector<ContractEntry>& entries);

}  // namespace chainkeep::cli
