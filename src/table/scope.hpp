#pragma once

#include <array>
#include <map>
#include <string>

namespace chainkeep {

/// Loading keeps a source's replies, and transforming derives the other tables from them. The other two have no
/// rows: `plan` records what the user wants, and `link` which imported blocks no node has vouched for.
enum class Stage : uint8_t { load, transform, plan, link };
/// The two that have rows.
inline constexpr std::array stages{Stage::load, Stage::transform};

/// What a user has chosen of a loader's rows, such as a filter. Only that loader knows what they mean. The state
/// tables have a column for each.
using LoaderOptions = std::map<std::string, std::string, std::less<>>;

/// The option that names an entry of `store_info` with contracts' definitions. Its values start with its own name.
inline constexpr std::string_view contracts_option = "contracts";

/// How much of a range is stored.
struct Scope {
    bool raw = false;
    bool derived = false;
    LoaderOptions options;

    bool operator==(const Scope&) const = default;
};

/// The value of an option, which is empty if it is not set.
inline std::string option_of(const LoaderOptions& options, std::string_view name) {
    const auto found = options.find(name);
    return found == options.end() ? "" : found->second;
}

/// An empty value leaves the option out.
inline void set_option(LoaderOptions& options, std::string_view name, std::string_view value) {
    if (!value.empty()) options.insert_or_assign(std::string(name), value);
}

}  // namespace chainkeep
