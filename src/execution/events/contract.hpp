#pragma once

#include <array>

#include "base/range.hpp"
#include "execution/abi/event.hpp"

namespace chainkeep::execution {

/// For each of a log's three argument topics, the values that it may have, in order. None stands for any.
using TopicFilter = std::array<std::vector<Hash>, 3>;

/// The event in which a factory announces each contract that it makes.
struct Factory {
    /// A contract that comes earlier in the same list; or else the factory's addresses.
    std::string contract;
    std::vector<Address> addresses;
    abi::Event event;
    /// Which of the event's parameters is the new contract's address.
    size_t parameter = 0;
};

/// What a user asks for under one name.
struct Contract {
    struct WantedEvent {
        abi::Event event;
        TopicFilter topics;
    };

    /// A lowercase letter, then lowercase letters, digits and underscores: 30 at most.
    std::string name;
    /// In order. With neither these nor a factory, any contract's logs count.
    std::vector<Address> addresses;
    std::optional<Factory> factory;
    /// In the order of the ABI, and never empty.
    std::vector<WantedEvent> events;
    std::optional<Position> start_block;
    /// The block to stop before.
    std::optional<Position> end_block;
};

}  // namespace chainkeep::execution
