#pragma once

#include "execution/abi/event.hpp"

namespace chainkeep::execution::abi {

/// The events of a contract.
struct Abi {
    std::vector<Event> events;
    /// The names of those that are left out because no topic marks their logs.
    std::vector<std::string> anonymous;

    /// Adds the events whose logs it cannot decode yet. One that differs only in its parameters' names is not new.
    void merge(const Abi& other);

    /// The events that a name or a signature stands for: at least one. A name stands for all its overloads, and a
    /// signature of bare types for the ABI's event of those types. Throws UsageError.
    std::vector<Event> find(std::string_view wanted) const;
    /// What `find` gives for each, in the ABI's order; or all events, if none is wanted. Throws UsageError.
    std::vector<Event> select(const std::vector<std::string>& wanted) const;
};

/// Reads a JSON ABI, a compiler's artifact, Etherscan's reply, or signatures as JSON strings or as lines of text.
/// Throws UsageError.
Abi read_abi(std::string_view text);

/// `erc20`, `erc721` or `erc1155`, in any letter case.
std::optional<Abi> built_in_abi(std::string_view name);

}  // namespace chainkeep::execution::abi
