#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

/// Events of the Solidity contract ABI.
namespace chainkeep::execution::abi {

enum class Kind : uint8_t {
    address,
    boolean,
    unsigned_integer,
    signed_integer,
    fixed_bytes,
    bytes,
    string,
    array,
    tuple
};

/// A named value of an event or a tuple, or the unnamed item of an array.
struct Parameter {
    std::string name;
    Kind kind{};
    /// An integer's bits, the length of fixed bytes, or that of an array, which is 0 if it varies.
    uint64_t size = 0;
    /// A tuple's members, or an array's one item.
    std::vector<Parameter> components;
    bool indexed = false;
    /// Of `function`, `fixed` and `ufixed`, which are encoded as their `kind` is and hashed under their own name.
    std::string spelling;

    /// As in a signature: `uint256` or `(address,bytes)[]`.
    std::string type() const;
    bool operator==(const Parameter&) const = default;
};

struct Event {
    std::string name;
    std::vector<Parameter> parameters;

    /// The first topic of its logs.
    Hash topic() const;
    /// The signature with names and `indexed`, which `parse_event` reads back as an equal event.
    std::string text() const;
    bool operator==(const Event&) const = default;
};

/// Reads `Transfer(address indexed from, address indexed to, uint256 value)`. Throws UsageError.
Event parse_event(std::string_view signature);

}  // namespace chainkeep::execution::abi
