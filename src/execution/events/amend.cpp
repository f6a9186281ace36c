#include "execution/events/amend.hpp"

#include <algorithm>

#include "execution/events/tables.hpp"

namespace chainkeep::execution {
namespace {

/// PostgreSQL takes 63 bytes, and a partition's name adds to the table's.
constexpr size_t longest_table_name = 52;

auto all_events(auto& watches) {
    return watches | std::views::transform(&Watch::events) | std::views::join;
}

/// The events that have a table under this name.
auto events_of(auto& watches, const std::string& contract) {
    return watches | std::views::filter([&contract](const Watch& watch) {
               return watch.contract == contract && !watch.is_on_factory();
           }) |
           std::views::transform(&Watch::events) | std::views::join;
}

std::string column_names(const abi::Event& event) {
    const auto describe = [](const Column& column) {
        return fmt::format("{} {}", column.name, std::to_underlying(column.type));
    };
    const abi::Decoder decoder = decoder_of(event);
    return fmt::to_string(fmt::join(decoder.columns() | std::views::transform(describe), ","));
}

std::string free_table_name(const Definitions& definitions, const std::vector<WatchedEvent>& named,
                            const std::string& contract, const abi::Event& event) {
    const std::string words = fmt::format("{}_evt_{}", contract, abi::snake_case(event.name));
    const std::string base = abi::snake_case(words.substr(0, longest_table_name));
    for (size_t number = 1;; ++number) {
        std::string name = number == 1 ? base : fmt::format("{}_{}", base, number);
        if (!std::ranges::contains(all_events(definitions.watches), name, &WatchedEvent::table) &&
            !std::ranges::contains(named, name, &WatchedEvent::table))
            return name;
    }
}

/// The stored event of the same name that `contract` no longer has, and that `wanted` is therefore taken to correct.
std::optional<WatchedEvent> corrected_by(const Definitions& definitions, const Contract& contract,
                                         const abi::Event& wanted) {
    std::optional<WatchedEvent> found;
    for (const WatchedEvent& stored : events_of(definitions.watches, contract.name)) {
        if (stored.event == wanted) return stored;
        const bool is_dropped = abi::snake_case(stored.event.name) == abi::snake_case(wanted.name) &&
                                !std::ranges::contains(contract.events, stored.event, &Contract::WantedEvent::event);
        if (is_dropped && (!found || stored.event.topic() == wanted.topic())) found = stored;
    }
    return found;
}

void correct(Definitions& definitions, const WatchedEvent& stored, const Contract::WantedEvent& wanted) {
    if (column_names(stored.event) != column_names(wanted.event)) {
        throw UsageError(
            "execution.{} has the columns of {}, and {} would change them; give the contract another name, or list "
            "both events to keep each in a table of its own",
            stored.table, stored.event.text(), wanted.event.text());
    }
    const bool moves_topics = !std::ranges::equal(stored.event.parameters, wanted.event.parameters, {},
                                                  &abi::Parameter::indexed, &abi::Parameter::indexed);
    for (WatchedEvent& event : all_events(definitions.watches)) {
        if (event.table != stored.table) continue;
        event.event = wanted.event;
        if (moves_topics) event.topics = wanted.topics;
    }
}

std::vector<WatchedEvent> give_tables(Definitions& definitions, const Contract& contract) {
    std::vector<WatchedEvent> named;
    for (const Contract::WantedEvent& wanted : contract.events) {
        const auto stored = corrected_by(definitions, contract, wanted.event);
        if (stored) correct(definitions, *stored, wanted);
        named.push_back({wanted.event, wanted.topics,
                         stored ? stored->table : free_table_name(definitions, named, contract.name, wanted.event)});
    }
    return named;
}

/// Whether `wide` has all that `narrow` has, apart from their blocks.
bool includes(const Watch& wide, const Watch& narrow) {
    const bool has_emitters = wide.emitters.is_any() || wide.emitters == narrow.emitters ||
                              (!narrow.emitters.addresses.empty() &&
                               std::ranges::includes(wide.emitters.addresses, narrow.emitters.addresses));
    const auto has_event = [&](const WatchedEvent& wanted) {
        return std::ranges::any_of(wide.events, [&](const WatchedEvent& had) {
            return had.event == wanted.event && had.table == wanted.table &&
                   had.child_parameter == wanted.child_parameter && covers(had.topics, wanted.topics);
        });
    };
    return wide.contract == narrow.contract && has_emitters && std::ranges::all_of(narrow.events, has_event);
}

/// Adds a watch, whose start is looked up only if no stored one has all that it asks. Gives that start.
Position add(Definitions& definitions, Watch watch, std::optional<Position> start,
             const std::function<Position()>& look_up) {
    std::vector<Watch>& watches = definitions.watches;
    for (const Watch& stored : watches) {
        if (includes(stored, watch) && stored.blocks.begin <= start.value_or(no_end)) return stored.blocks.begin;
    }
    const Position begin = watch.blocks.begin = start ? *start : look_up();
    std::erase_if(watches,
                  [&](const Watch& stored) { return includes(watch, stored) && begin <= stored.blocks.begin; });
    watches.push_back(std::move(watch));
    return begin;
}

Emitters emitters_of(const Contract& contract) {
    return {contract.addresses, contract.factory ? contract.name : ""};
}

/// Children that were made before the run's start log after it too, so a factory is watched from its own.
Position watch_factory(Definitions& definitions, const Contract& contract, const std::vector<Contract>& all,
                       const Starts& starts) {
    const Factory& factory = *contract.factory;
    const auto parent = std::ranges::find(all, factory.contract, &Contract::name);
    const bool has_parent = parent != all.end();
    const Emitters emitters = has_parent ? emitters_of(*parent) : Emitters{factory.addresses};
    const auto look_up = [&] {
        return emitters.children_of.empty()
                   ? starts.of_factory(has_parent ? parent->name : contract.name + "'s factory", emitters.addresses)
                   : definitions.first_factory_block();
    };
    const Watch watch{contract.name,
                      emitters,
                      {{factory.event, {}, "", factory.parameter}},
                      {0, contract.end_block.value_or(no_end)}};
    const auto start = has_parent ? parent->start_block : std::nullopt;
    for (Watch& stored : definitions.watches) {
        if (start && includes(watch, stored)) stored.blocks.begin = std::max(stored.blocks.begin, *start);
    }
    return add(definitions, watch, start, look_up);
}

/// Holds a contract's stored watches to its `start_block` and `end_block`. Gives where they then start, if it has any.
std::optional<Position> apply_bounds(Definitions& definitions, const Contract& contract) {
    std::optional<Position> first;
    for (Watch& stored : definitions.watches) {
        if (stored.contract != contract.name) continue;
        stored.blocks.end = contract.end_block.value_or(no_end);
        if (stored.is_on_factory()) continue;
        stored.earliest = contract.start_block.value_or(stored.earliest);
        stored.blocks.begin = std::max(stored.blocks.begin, stored.earliest);
        first = std::min(stored.blocks.begin, first.value_or(no_end));
    }
    return first;
}

}  // namespace

void add_contracts(Definitions& definitions, const std::vector<Contract>& contracts, const Starts& starts) {
    for (const Contract& contract : contracts) {
        const Position end = contract.end_block.value_or(no_end);
        const std::optional<Position> stored_start = apply_bounds(definitions, contract);
        Watch watch{contract.name,
                    emitters_of(contract),
                    give_tables(definitions, contract),
                    {0, end},
                    contract.start_block.value_or(0)};
        const auto factory_start = contract.factory.transform(
            [&](const Factory& /*its*/) { return watch_factory(definitions, contract, contracts, starts); });
        add(definitions, std::move(watch), std::max(contract.start_block, starts.of_run), [&] {
            return stored_start || factory_start ? stored_start.value_or(factory_start.value_or(0))
                                                 : starts.of_contract(contract.name, contract.addresses);
        });
    }
}

void lower_starts(Definitions& definitions, Position start) {
    for (Watch& watch : definitions.watches) {
        if (!watch.is_on_factory()) watch.blocks.begin = std::min(watch.blocks.begin, std::max(start, watch.earliest));
    }
}

}  // namespace chainkeep::execution
