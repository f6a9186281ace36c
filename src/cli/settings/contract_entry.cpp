#include "cli/settings/contract_entry.hpp"

#include <algorithm>

#include "cli/settings/text_file.hpp"
#include "codec/hex.hpp"
#include "codec/text.hpp"
#include "execution/abi/decoder.hpp"

namespace chainkeep::cli {

namespace abi = execution::abi;

std::string parse_contract_name(std::string_view text) {
    constexpr size_t longest = 30;
    const auto is_allowed = [](char c) {
        return abi::is_identifier_character(c) || std::string_view("-. ").contains(c);
    };
    std::string name = abi::snake_case(text);
    if (name.empty() || name.front() < 'a' || !std::ranges::all_of(text, is_allowed))
        throw UsageError("'{}' cannot start a table's name: begin with a letter, and use a to z, digits and _",
                         excerpt(text));
    if (name.size() > longest) throw UsageError("the name {} is over {} characters long", excerpt(name), longest);
    return name;
}

Address parse_address(std::string_view text) {
    const std::string hex = to_lower(trim(text));
    const auto refusal = [&](std::string_view cause) {
        return UsageError("'{}' is no address: {}", excerpt(text), cause);
    };
    if (!hex.starts_with("0x")) throw refusal("it does not start with 0x");
    if (hex.find_first_not_of("0123456789abcdef", 2) != std::string::npos)
        throw refusal("it has a character that is no hex digit");
    if (const size_t digits = hex.size() - 2; digits != 2 * sizeof(Address))
        throw refusal(fmt::format("it has {} hex digits, and needs 40", digits));
    return from_hex<sizeof(Address)>(hex);
}

abi::Abi load_abi(const std::string& source, const std::filesystem::path& folder) {
    // An artifact may hold the compiler's whole syntax tree.
    constexpr size_t most_mb = 64;
    if (trim(source).empty()) throw UsageError("it names no ABI");
    if (auto built_in = abi::built_in_abi(source)) return *std::move(built_in);

    const std::string path = (folder / source).string();
    if (std::error_code error; !std::filesystem::exists(path, error)) {
        if (source.contains('(') && !source.ends_with(".json")) return abi::read_abi(source);
        if (!error)
            throw UsageError("there is no file {}, and the built-in ABIs are erc20, erc721 and erc1155", excerpt(path));
    }
    const std::string text = read_text_file(path, most_mb);
    if (trim(text).empty()) throw UsageError("{} is empty", path);
    return reading(path, [&] { return abi::read_abi(text); });
}

}  // namespace chainkeep::cli
