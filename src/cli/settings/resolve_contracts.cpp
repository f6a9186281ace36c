#include <algorithm>

#include <fmt/ranges.h>

#include "cli/settings/contract_entry.hpp"
#include "cli/settings/topic_filter.hpp"
#include "codec/text.hpp"

namespace chainkeep::cli {
namespace {

namespace abi = execution::abi;
using execution::Contract;
using Entries = std::vector<ContractEntry>;

constexpr size_t most_contracts = 1000;
constexpr size_t most_addresses = 100'000;

std::vector<Address> sorted_once(std::vector<Address> addresses) {
    std::ranges::sort(addresses);
    addresses.erase(std::ranges::unique(addresses).begin(), addresses.end());
    return addresses;
}

/// The entry that is this one's factory, if one is.
const ContractEntry* parent_of(const ContractEntry& entry, const Entries& entries) {
    if (!entry.factory || entry.factory->contract.empty()) return nullptr;
    const auto parent = std::ranges::find(entries, entry.factory->contract, &ContractEntry::name);
    if (parent == entries.end())
        throw UsageError("{}: factory: no contract is named {}", entry.origin, entry.factory->contract);
    return &*parent;
}

/// How many entries stand above this one, each the factory of the next.
size_t depth_of(const ContractEntry& entry, const Entries& entries) {
    std::vector<std::string_view> line;
    for (const ContractEntry* next = &entry; next != nullptr; next = parent_of(*next, entries)) {
        const bool is_cycle = std::ranges::contains(line, next->name);
        line.push_back(next->name);
        if (is_cycle)
            throw UsageError("{}: factory: the factories form a cycle: {}", entry.origin,
                             fmt::join(line, ", made by "));
    }
    return line.size() - 1;
}

/// Its ABI, and the signatures among its events.
abi::Abi known_events(const ContractEntry& entry) {
    abi::Abi known = entry.abi;
    for (const std::string& wanted : entry.events) {
        if (wanted.contains('(')) known.merge({.events = entry.abi.find(wanted)});
    }
    return known;
}

execution::Factory resolve_factory(const ContractEntry::Factory& factory, const abi::Abi& known) {
    const std::vector<abi::Event> overloads = reading("event", [&] { return known.find(factory.event); });
    std::vector<execution::Factory> fitting;
    for (const abi::Event& event : overloads) {
        const auto position = find_parameter(event, factory.parameter);
        if (position && event.parameters[*position].kind == abi::Kind::address)
            fitting.push_back({factory.contract, sorted_once(factory.addresses), event, *position});
    }
    if (fitting.empty())
        throw UsageError("parameter: '{}' is no parameter of type address in {}", excerpt(factory.parameter),
                         overloads.front().text());
    if (fitting.size() > 1)
        throw UsageError("event: several events fit; give one's signature, such as {}", fitting.front().event.text());
    return fitting.front();
}

Contract resolve(const ContractEntry& entry, const ContractEntry* parent) {
    Contract contract{.name = entry.name,
                      .addresses = sorted_once(entry.addresses),
                      .start_block = entry.start_block,
                      .end_block = entry.end_block};
    for (abi::Event& event : entry.abi.select(entry.events)) contract.events.push_back({std::move(event)});
    reading("where", [&] { apply_where(entry.where, contract.events); });
    if (entry.factory) {
        const abi::Abi known = known_events(parent != nullptr ? *parent : entry);
        contract.factory = reading("factory", [&] { return resolve_factory(*entry.factory, known); });
    }
    return contract;
}

}  // namespace

std::vector<Contract> resolve_contracts(const Entries& entries) {
    if (entries.size() > most_contracts)
        throw UsageError("{}: there are over {} names; contracts with the same ABI can share one",
                         entries[most_contracts].origin, most_contracts);
    std::multimap<size_t, const ContractEntry*> by_depth;
    for (const ContractEntry& entry : entries) {
        const ContractEntry& first = *std::ranges::find(entries, entry.name, &ContractEntry::name);
        if (&first != &entry)
            throw UsageError("{}: the name {} is taken by {}", entry.origin, entry.name, first.origin);
        by_depth.emplace(depth_of(entry, entries), &entry);
    }

    std::vector<Contract> contracts;
    size_t addresses = 0;
    for (const auto& [depth, entry] : by_depth) {
        const ContractEntry* parent = parent_of(*entry, entries);
        const Contract& contract =
            contracts.emplace_back(reading(entry->origin, [&] { return resolve(*entry, parent); }));
        addresses += contract.addresses.size() + (contract.factory ? contract.factory->addresses.size() : 0);
        if (addresses > most_addresses)
            throw UsageError("{}: there are over {} addresses in all", entry->origin, most_addresses);
    }
    return contracts;
}

}  // namespace chainkeep::cli
