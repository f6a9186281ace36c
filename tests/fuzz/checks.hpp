#pragma once

#include <map>
#include <optional>
#include <source_location>
#include <stdexcept>

#include "consensus/block.hpp"

/// What must hold of each decoder, whatever its input. libFuzzer and the property tests both call these.
namespace chainkeep::fuzz {

/// Each says whether the input was accepted. Any exception is a fault.
bool check_abi(std::string_view input);
bool check_beacon_ssz(std::string_view input);
bool check_beacon_json(std::string_view input);
bool check_datasets(std::string_view input);
bool check_era(std::string_view input);
bool check_execution(std::string_view input);
bool check_execution_rlp(std::string_view input);
bool check_rlp(std::string_view input);
bool check_json(std::string_view input);
bool check_rpc(std::string_view input);
bool check_text(std::string_view input);
bool check_traces(std::string_view input);

/// Stands between the parts of an input that has several.
inline constexpr std::string_view separator = "\n~~\n";

/// The first `Count` parts; the last has all the rest.
template <size_t Count>
std::array<std::string_view, Count> parts_of(std::string_view input) {
    std::array<std::string_view, Count> parts{};
    for (size_t i = 0; i + 1 < Count; ++i) {
        parts[i] = input.substr(0, input.find(separator));
        input.remove_prefix(std::min(input.size(), parts[i].size() + separator.size()));
    }
    parts.back() = input;
    return parts;
}

inline void require(bool holds, std::source_location place = std::source_location::current()) {
    if (!holds) throw std::logic_error(fmt::format("{}:{}: this does not hold", place.file_name(), place.line()));
}

/// What `decode` gives, unless it throws a `Refused`.
template <class Refused = BadData>
auto attempt(auto&& decode) -> std::optional<decltype(decode())> {
    try {
        return decode();
    } catch (const Refused&) {
        return std::nullopt;
    }
}

/// The devnet's, but with blobs of one field element. A fork starts every 16 slots, and Gloas at 128.
const consensus::ChainSpec& devnet_spec();

/// A block's reply on each wire, from an encoder that shares only the lists of fields with the decoders.
struct Wires {
    std::string ssz;
    std::string json;
};
Wires wires_of(const consensus::Block& block);

/// Sends `calls` calls, with ids from 1, to a server that gives `reply`. Gives each `result` that came, by id.
std::map<uint64_t, std::string> rpc_results(size_t calls, std::string_view reply);

}  // namespace chainkeep::fuzz
