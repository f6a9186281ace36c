#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include "cli/settings/contract_entry.hpp"
#include "cli/settings/text_file.hpp"
#include "cli/settings/values.hpp"
#include "codec/text.hpp"

namespace chainkeep::cli {
namespace {

constexpr size_t most_mb = 16;
constexpr std::string_view quote_hex = "an address or any other long hex value needs quotes, as in \"0x...\"";

const toml::table& table_of(const toml::node& node, std::string_view example) {
    if (!node.is_table()) throw UsageError("expected a table, as in {}", example);
    return *node.as_table();
}

void check_keys(const toml::table& table, std::initializer_list<std::string_view> known) {
    for (const auto& [key, value] : table) {
        if (!std::ranges::contains(known, key.str()))
            throw UsageError("'{}' is no key here, where the keys are: {}", excerpt(key.str()), fmt::join(known, ", "));
    }
}

/// Calls `read` with the value of `key`, and says whether there is one.
bool read_key(const toml::table& table, std::string_view key, auto&& read) {
    const toml::node* node = table.get(key);
    if (node != nullptr) reading(key, [&] { read(*node); });
    return node != nullptr;
}

/// One value, or a list. An empty list is refused, since to leave a key out stands for everything.
template <class Item>
std::vector<Item> list_of(const toml::node& node, Item (*read)(const toml::node&)) {
    if (!node.is_array()) return {read(node)};
    if (node.as_array()->empty()) throw UsageError("the list is empty");
    std::vector<Item> items;
    for (const toml::node& item : *node.as_array()) items.push_back(read(item));
    return items;
}

std::string text_of(const toml::node& node) {
    if (!node.is_string()) throw UsageError("expected a text in quotes");
    return node.as_string()->get();
}

Address address_of(const toml::node& node) {
    if (node.is_integer()) throw UsageError("{}", quote_hex);
    return parse_address(text_of(node));
}

Position block_of(const toml::node& node) {
    const uint64_t number = node.is_string() ? parse_count(text_of(node)) : node.value_exact<int64_t>().value_or(-1);
    if (number >= no_end) throw UsageError("expected a block number, as in 12_000_000 or \"12M\"");
    return number;
}

ArgumentFilter::Value filter_value_of(const toml::node& node) {
    if (node.is_string()) return {text_of(node)};
    if (node.is_integer()) return {fmt::to_string(node.as_integer()->get()), false};
    if (node.is_boolean()) return {fmt::to_string(node.as_boolean()->get()), false};
    throw UsageError(
        "expected a text, a whole number, true or false; a long number goes in quotes, with all its digits");
}

std::vector<ArgumentFilter> where_of(const toml::node& node) {
    std::vector<ArgumentFilter> filters;
    for (const auto& [key, values] : table_of(node, R"({ to = "0x..." })"))
        filters.push_back(
            {std::string(key.str()), reading(excerpt(key.str()), [&] { return list_of(values, filter_value_of); })});
    return filters;
}

ContractEntry::Factory factory_of(const toml::node& node) {
    const toml::table& table = table_of(node, R"({ contract = "factory", event = "PoolCreated", parameter = "pool" })");
    check_keys(table, {"contract", "event", "parameter"});
    const auto require = [&](std::string_view key, auto&& read) {
        if (!read_key(table, key, read)) throw UsageError("'{}' is missing", key);
    };
    ContractEntry::Factory factory;
    require("contract", [&](const toml::node& value) {
        if (value.is_string() && !trim(text_of(value)).starts_with('0')) {
            factory.contract = parse_contract_name(text_of(value));
        } else {
            factory.addresses = list_of(value, address_of);
        }
    });
    require("event", [&](const toml::node& value) { factory.event = text_of(value); });
    require("parameter", [&](const toml::node& value) { factory.parameter = text_of(value); });
    return factory;
}

ContractEntry entry_of(std::string_view name, const toml::node& node, const std::filesystem::path& folder) {
    using Node = const toml::node&;
    const toml::table& table = table_of(node, "[contracts.usdc] with its keys on the lines below");
    check_keys(table, {"address", "factory", "abi", "events", "where", "start_block", "end_block"});
    ContractEntry entry{.name = parse_contract_name(name)};
    read_key(table, "address", [&](Node value) { entry.addresses = list_of(value, address_of); });
    read_key(table, "factory", [&](Node value) { entry.factory = factory_of(value); });
    read_key(table, "abi", [&](Node value) {
        for (const std::string& source : list_of(value, text_of)) entry.abi.merge(load_abi(source, folder));
    });
    read_key(table, "events", [&](Node value) { entry.events = list_of(value, text_of); });
    read_key(table, "where", [&](Node value) { entry.where = where_of(value); });
    read_key(table, "start_block", [&](Node value) { entry.start_block = block_of(value); });
    read_key(table, "end_block", [&](Node value) { entry.end_block = block_of(value); });

    if (entry.factory && !entry.addresses.empty()) throw UsageError("give 'address' or 'factory', not both");
    if (!table.contains("abi") && entry.events.empty()) throw UsageError("it needs 'abi', or signatures in 'events'");
    if (entry.end_block && *entry.end_block <= entry.start_block.value_or(0))
        throw UsageError("end_block must be above start_block, as the end is exclusive");
    return entry;
}

/// The parser knows only a line, so the entry is the last that was opened above it.
[[noreturn]] void refuse_syntax(const std::string& path, std::string_view text, const toml::parse_error& error) {
    const size_t number = error.source().begin.line;
    std::string entry;
    std::string_view line;
    for (const auto& piece : std::views::split(text, '\n') | std::views::take(number)) {
        line = trim(std::string_view(piece));
        if (line.starts_with("[contracts.") && line.contains(']'))
            entry = ", " + excerpt(line.substr(0, line.find(']') + 1));
    }
    const std::string_view description = error.description();
    const bool is_bare_hex = description.contains("hexadecimal");
    const bool is_too_long = description.contains("not representable");
    throw UsageError("{}{}, line {}: {}", path, entry, number,
                     is_bare_hex   ? std::string(quote_hex)
                     : is_too_long ? "a number of over 63 bits needs quotes"
                                   : excerpt(description));
}

toml::table parse_file(const std::string& path) {
    const std::string text = read_text_file(path, most_mb);
    try {
        return toml::parse(text);
    } catch (const toml::parse_error& error) {
        refuse_syntax(path, text, error);
    }
}

}  // namespace

std::vector<ContractEntry> read_contracts_file(const std::string& path) {
    const toml::table file = parse_file(path);
    reading(path, [&] { check_keys(file, {"contracts"}); });
    const toml::table* contracts = file["contracts"].as_table();
    if (contracts == nullptr || contracts->empty()) throw UsageError("{} has no [contracts.NAME] table", path);

    std::vector<ContractEntry> entries;
    for (const auto& [name, node] : *contracts) {
        const std::string origin = fmt::format("{}, [contracts.{}]", path, excerpt(name.str()));
        entries.push_back(
            reading(origin, [&] { return entry_of(name.str(), node, std::filesystem::path(path).parent_path()); }));
        entries.back().origin = origin;
    }
    return entries;
}

}  // namespace chainkeep::cli
