#include "cli/settings/contract_flags.hpp"

#include <algorithm>
#include <ranges>

#include "cli/settings/contract_entry.hpp"

namespace chainkeep::cli {
namespace {

/// None stands for any, and so must be asked for by that word: an unset shell variable must not index the whole chain.
std::vector<Address> parse_addresses(std::string_view list) {
    if (to_lower(trim(list)) == "any") return {};
    if (trim(list).empty()) throw UsageError("no address follows the =; write NAME=any for the logs of all contracts");
    std::vector<Address> addresses;
    for (const auto& item : std::views::split(list, ',')) addresses.push_back(parse_address(std::string_view(item)));
    return addresses;
}

void add_argument(std::vector<ContractEntry>& entries, std::string_view argument) {
    const size_t equals = argument.find('=');
    if (equals == std::string_view::npos)
        throw UsageError(
            "write NAME=ADDRESS, where NAME starts the tables' names, or NAME=any for the logs of all contracts");
    const std::string name = parse_contract_name(argument.substr(0, equals));
    const std::vector<Address> addresses = parse_addresses(argument.substr(equals + 1));
    const auto known = std::ranges::find(entries, name, &ContractEntry::name);
    if (known == entries.end())
        return entries.push_back({.origin = "--contract " + name, .name = name, .addresses = addresses});
    if (known->addresses.empty() != addresses.empty()) throw UsageError("{} has both addresses and 'any'", name);
    known->addresses.insert(known->addresses.end(), addresses.begin(), addresses.end());
}

}  // namespace

void ContractFlags::declare(const Settings& verb) {
    const Settings topic = verb.under(Topic::contracts);
    const auto into = [](std::vector<std::string>& values) {
        return [&values](const std::string& text) { values.push_back(text); };
    };
    topic.add_each(
        {"--contract"}, "NAME=ADDRESS",
        "Decode this contract's events into tables NAME_evt_*; the address may be a list, or any. Repeatable",
        into(contracts_));
    topic.add_each({"--abi"}, "FILE", "An ABI for every --contract: a file, erc20, erc721 or erc1155. Repeatable",
                   into(abis_));
    topic.add_each({"--event"}, "NAME|SIGNATURE", "An event of every --contract (default: all of the ABI). Repeatable",
                   into(events_));
    topic.add_each({"--contracts", "CONTRACTS"}, "FILE",
                   "A TOML file, for contracts that differ in ABI or events, and for factories and filters",
                   into(files_));
}

std::vector<execution::Contract> ContractFlags::read() const {
    const bool has_events = !abis_.empty() || !events_.empty();
    if (contracts_.empty() && has_events)
        throw UsageError("--abi and --event need --contract NAME=ADDRESS; they do not apply to a --contracts file");

    std::vector<ContractEntry> entries;
    for (const std::string& argument : contracts_)
        reading("--contract " + excerpt(argument), [&] { add_argument(entries, argument); });
    if (!entries.empty() && !has_events)
        throw UsageError("--contract needs --abi (a file, erc20, erc721 or erc1155), or --event with a signature");

    execution::abi::Abi abi;
    for (const std::string& source : abis_) abi.merge(reading("--abi", [&] { return load_abi(source, {}); }));
    for (ContractEntry& entry : entries) {
        entry.abi = abi;
        entry.events = events_;
    }
    for (const std::string& path : files_) {
        if (path.empty()) throw UsageError("--contracts names no file");
        std::ranges::move(read_contracts_file(path), std::back_inserter(entries));
    }
    return resolve_contracts(entries);
}

}  // namespace chainkeep::cli
