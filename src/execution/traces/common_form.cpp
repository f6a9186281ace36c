#include "execution/traces/common_form.hpp"

#include <algorithm>

#include "codec/text.hpp"

namespace chainkeep::execution {
namespace {

constexpr std::string_view out_of_gas = "out of gas";
constexpr std::string_view precompile_failed = "precompile failed";
/// The call was refused before any code ran, and took no gas.
constexpr std::string_view not_started = "not started";

/// A part of the words of geth, Parity, Erigon, Nethermind, Besu or revm, without spaces and in lowercase, and ours for
/// it. The first that fits counts.
constexpr auto error_words = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"invalidopcode", "invalid opcode"},
    {"revert", reverted_error},
    {"writeprotection", "write protection"},
    {"static", "write protection"},
    {"illegalstatechange", "write protection"},
    {"insufficientbalance", not_started},
    {"insufficientfunds", not_started},
    {"outoffund", not_started},
    {"notenoughbalance", not_started},
    {"calldepth", not_started},
    {"calltoodeep", not_started},
    {"nonceuint64overflow", not_started},
    {"nonceoverflow", not_started},
    {"outofgas", out_of_gas},
    {"oog", out_of_gas},
    {"insufficientgas", out_of_gas},
    {"gasuint64overflow", out_of_gas},
    {"codesize", out_of_gas},
    {"sizelimit", out_of_gas},
    {"jump", "invalid jump"},
    {"opcode", "invalid opcode"},
    {"badinstruction", "invalid opcode"},
    {"notactivated", "invalid opcode"},
    {"underflow", "stack underflow"},
    {"stack", "stack overflow"},
    {"outofbounds", "return data out of bounds"},
    {"outofoffset", "return data out of bounds"},
    {"collision", "address collision"},
    {"invalidcode", "invalid code"},
    {"startingwithef", "invalid code"},
});

/// Ethereum's, up to Osaka. Before its fork, such an address has no code, and a call to it does nothing either.
bool is_precompile(const std::optional<Address>& address) {
    constexpr uint64_t last_bls = 0x11;
    constexpr uint64_t p256_verify = 0x100;
    if (!address || std::ranges::any_of(ByteView(*address).first(18), [](uint8_t byte) { return byte != 0; }))
        return false;
    const uint64_t number = uint64_from_big_endian(ByteView(*address).last(2));
    return (number >= 1 && number <= last_bls) || number == p256_verify;
}

std::string_view common_error(const Frame& frame) {
    std::string squeezed = to_lower(frame.error);
    std::erase_if(squeezed, [](char character) { return character == ' ' || character == '_'; });
    const auto* known =
        std::ranges::find_if(error_words, [&](const auto& words) { return squeezed.contains(words.first); });
    if (known != error_words.end() && known->second == not_started) return not_started;
    if (is_precompile(frame.to)) return precompile_failed;
    return known != error_words.end() ? known->second : std::string_view(frame.error);
}

void settle_members(Frame& frame, bool is_nested) {
    if (!frame.error.empty()) frame.error = std::string(common_error(frame));
    if (frame.operation == Operation::delegatecall || (!frame.value && frame.operation != Operation::selfdestruct))
        frame.value.emplace();
    if (frame.operation == Operation::selfdestruct) frame.gas = frame.gas_used = 0;
    if (frame.is_creation() && !frame.error.empty()) frame.to.reset();

    const bool has_halted = !frame.error.empty() && frame.error != reverted_error;
    if (has_halted) frame.gas_used = frame.gas;
    // Parity once gave no result for a revert, so its output is unknown. `callTracer` leaves out an empty one.
    if (has_halted || (!frame.output && (is_nested || frame.error.empty()))) frame.output.emplace();
}

/// Only some tracers show these frames, and none of them has any effect.
bool is_left_out(const Frame& frame) {
    return frame.depth > 0 && (frame.error == not_started || (is_precompile(frame.to) && !frame.sends_value() &&
                                                              frame.operation != Operation::selfdestruct));
}

}  // namespace

void to_common_form(CallTree& tree, const ProvenTransaction& tx) {
    std::deque<Frame>& frames = tree.frames;
    size_t kept = 0;
    for (size_t index = 0; index < frames.size(); ++index) {
        settle_members(frames[index], tree.is_nested);
        const bool has_children = index + 1 < frames.size() && frames[index + 1].depth > frames[index].depth;
        if (!has_children && is_left_out(frames[index])) continue;
        if (kept != index) frames[kept] = std::move(frames[index]);
        ++kept;
    }
    frames.resize(kept);

    Frame& top = frames.front();
    top.gas = tx.gas;
    top.gas_used = tx.gas_used;
    if (top.is_creation()) top.operation = Operation::create;
}

std::optional<std::string> revert_reason(const Frame& frame) {
    constexpr std::string_view error_selector = "\x08\xc3\x79\xa0";
    constexpr std::string_view panic_selector = "NH{q";  // 0x4e487b71
    constexpr size_t word = 32;
    if (frame.error != reverted_error || !frame.output || frame.output->size() < error_selector.size() + word)
        return std::nullopt;
    const ByteView data = as_bytes(*frame.output).subspan(error_selector.size());
    const auto number_at = [&](size_t offset) -> std::optional<uint64_t> {
        if (offset > data.size() - word || Uint256::from_big_endian(data.subspan(offset, word)) > Uint256::of(no_end))
            return std::nullopt;
        return uint64_from_big_endian(data.subspan(offset + word - 8, 8));
    };
    const auto first = number_at(0);
    if (first && frame.output->starts_with(panic_selector)) return fmt::format("panic {:#04x}", *first);
    const auto size = frame.output->starts_with(error_selector) ? first.and_then(number_at) : std::nullopt;
    if (!size || *size > data.size() - word - *first) return std::nullopt;
    return readable_text(data.subspan(*first + word, *size));
}

}  // namespace chainkeep::execution
