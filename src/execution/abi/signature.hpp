#pragma once

#include "execution/abi/event.hpp"

/// Events and types as Solidity writes them. Each function throws UsageError.
namespace chainkeep::execution::abi {

struct Declaration {
    Event event;
    /// Its logs do not start with its topic, so nothing tells them from others.
    bool anonymous = false;
};

/// As `parse_event`, but it takes an anonymous event too.
Declaration parse_declaration(std::string_view signature);

/// The `type` of a JSON ABI's parameter, such as `uint8[2]`. The word `tuple` in it stands for `members`.
Parameter parse_type(std::string_view type, std::vector<Parameter> members);

[[noreturn]] void refuse_anonymous(std::string_view name);

}  // namespace chainkeep::execution::abi
