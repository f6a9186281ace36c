#pragma once

#include "execution/events/contract.hpp"
#include "execution/events/log.hpp"

namespace chainkeep::execution {

/// The contracts whose logs count. With neither member set, any does.
struct Emitters {
    /// In order.
    std::vector<Address> addresses;
    /// The name under which a factory's children are kept.
    std::string children_of;

    bool is_any() const { return addresses.empty() && children_of.empty(); }
    bool include(const EventLog& log) const;
    auto operator<=>(const Emitters&) const = default;
};

/// The logs of one event from some contracts.
struct Selector {
    Emitters emitters;
    Hash topic{};
    TopicFilter topics;
    /// For a factory's children: a digest of how they are found. Another way may find others.
    Hash lineage{};
};

bool has_topics(const EventLog& log, const TopicFilter& topics);
/// Whether every log that passes `narrow` passes `wide`.
bool covers(const TopicFilter& wide, const TopicFilter& narrow);

/// What `wanted` selects and `had` may not.
std::vector<Selector> subtract(std::vector<Selector> wanted, const std::vector<Selector>& had);

/// The filter of one `eth_getLogs`. Each list is in order, and an empty one lets any value pass.
struct LogFilter {
    std::vector<Address> addresses;
    std::vector<Hash> events;
    TopicFilter topics;

    bool passes(const EventLog& log) const;
    /// False only if a block with this bloom has no log that passes.
    bool may_pass(const FixedBytes<256>& bloom) const;
    /// The call's parameters.
    std::string to_params(Range range) const;
};

/// Whether contracts with different events share a filter. That saves calls, and may bring logs that nobody wants.
enum class Sharing : uint8_t { across_contracts, exact };

/// Filters that let pass all that `selectors` want. A factory's children count as any contract.
std::vector<LogFilter> filters_for(const std::vector<Selector>& selectors, Sharing sharing);

bool passes_any(const std::vector<LogFilter>& filters, const EventLog& log);

}  // namespace chainkeep::execution
