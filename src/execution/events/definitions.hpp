#pragma once

#include "execution/events/selector.hpp"

namespace chainkeep::execution {

struct WatchedEvent {
    abi::Event event;
    TopicFilter topics;
    /// The table of its rows. It is empty for the event in which a factory announces a child.
    std::string table;
    /// Of that event: the parameter with the child's address.
    size_t child_parameter = 0;

    bool announces_child() const { return table.empty(); }
    bool operator==(const WatchedEvent&) const = default;
};

/// Some events of some contracts, over a range of blocks.
struct Watch {
    /// The user's name for those contracts. A watch on a factory has the name of its children, and one event.
    std::string contract;
    Emitters emitters;
    std::vector<WatchedEvent> events;
    Range blocks;
    /// No run moves the start below this.
    Position earliest = 0;

    bool is_on_factory() const { return events.front().announces_child(); }
    bool operator==(const Watch&) const = default;
};

/// All that a store has been asked for of contracts' events, at one time.
struct Definitions {
    std::vector<Watch> watches;

    /// From the first block that is watched to the last.
    Range blocks() const;
    /// The first position after `position` at which a watch starts or ends.
    Position next_boundary(Position position) const;
    std::vector<Selector> selectors_at(Position position) const;
    /// What every log that announces a child passes.
    std::vector<LogFilter> factory_filters() const;
    /// Where a factory is first watched.
    Position first_factory_block() const;

    /// Where logs that were fetched for `older` are not all that these want. With a table, only its logs count.
    RangeSet unfetched_by(const Definitions& older, std::string_view table = {}) const;
    /// Where the same logs give other rows.
    RangeSet decoded_otherwise_by(const Definitions& older, std::string_view table = {}) const;

    std::string to_json() const;
    /// Throws BadData.
    static Definitions from_json(std::string_view text);

    bool operator==(const Definitions&) const = default;
};

}  // namespace chainkeep::execution
