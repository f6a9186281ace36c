#pragma once

#include <unordered_map>

#include "execution/events/matcher.hpp"

namespace chainkeep::execution {

/// The contracts that factories have made, each with the block that first announced it.
class Children {
  public:
    /// False if it was known by then.
    bool add(std::string_view contract, const Address& address, Position block);
    void forget_from(Position block);

    /// Adds those that a block's logs announce, also through children of the same block, and marks the logs.
    void learn_from(BlockLogs& block, const Matcher& matcher);
    /// Sets each log's `child_of`.
    void mark(BlockLogs& block) const;

    size_t count(std::string_view contract) const;
    /// In order.
    std::vector<Address> addresses(std::string_view contract) const;
    /// Whether one that was first announced in `range` is not among `others`.
    bool has_more_than(const Children& others, Range range) const;

  private:
    struct HashOfAddress {
        size_t operator()(const Address& address) const { return std::hash<std::string_view>()(as_text(address)); }
    };
    std::map<std::string, std::unordered_map<Address, Position, HashOfAddress>, std::less<>> made_;
};

}  // namespace chainkeep::execution
