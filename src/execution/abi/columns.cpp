#include "execution/abi/columns.hpp"

#include <fmt/format.h>

#include "execution/abi/decoder.hpp"

namespace chainkeep::execution::abi {
namespace {

/// PostgreSQL cuts a longer name short without a word.
constexpr size_t longest_name = 63;

bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool starts_word(std::string_view name, size_t index) {
    const auto at = [&](size_t i) { return i < name.size() ? name[i] : '\0'; };
    if (index == 0 || !is_upper(name[index])) return false;
    if (!is_upper(name[index - 1])) return true;
    // The last capital of a run starts the next word, as in `NFTSold`, unless a plural follows, as in `tokenIDs`.
    const bool is_plural = at(index + 1) == 's' && !is_lower(at(index + 2));
    return is_lower(at(index + 1)) && !is_plural;
}

std::string wanted_name(const Parameter& parameter, size_t position) {
    std::string name = snake_case(parameter.name);
    if (name.empty()) return fmt::format("arg_{}", position);
    if (parameter.kind == Kind::address && (name == "from" || name == "to")) name += "_address";
    return name;
}

Type column_type(const Parameter& parameter) {
    switch (parameter.kind) {
        case Kind::boolean: return Type::boolean;
        case Kind::unsigned_integer:
            if (parameter.size == 64) return Type::unbounded;
            return parameter.size < 64 ? Type::uint64 : Type::uint256;
        case Kind::signed_integer: return parameter.size <= 64 ? Type::int64 : Type::int256;
        case Kind::address:
        case Kind::fixed_bytes: return Type::hex;
        case Kind::bytes: return Type::bytes;
        default: return Type::document;
    }
}

}  // namespace

std::string snake_case(std::string_view name) {
    std::string text;
    bool gap = false;
    for (size_t i = 0; i < name.size(); ++i) {
        const char c = name[i];
        if (!is_lower(c) && !is_upper(c) && !is_digit(c)) {
            gap = true;
            continue;
        }
        if (!text.empty() && (gap || starts_word(name, i))) text += '_';
        text += is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
        gap = false;
    }
    return text;
}

std::string label_of(const Parameter& parameter, size_t position) {
    return parameter.name.empty() ? std::to_string(position) : parameter.name;
}

void ColumnList::add(const Parameter& parameter, size_t position) {
    add_value(parameter, wanted_name(parameter, position), label_of(parameter, position));
}

void ColumnList::add_hash(const Parameter& parameter, size_t position) {
    columns_.push_back({claim(wanted_name(parameter, position), ""), Type::hex, false,
                        fmt::format("The Keccak-256 hash of the indexed argument `{}`, of type `{}`.",
                                    label_of(parameter, position), parameter.type())});
}

void ColumnList::add_value(const Parameter& parameter, const std::string& name, const std::string& path) {
    if (parameter.kind == Kind::tuple) {
        for (size_t i = 0; i < parameter.components.size(); ++i) {
            const Parameter& member = parameter.components[i];
            const std::string part = snake_case(member.name);
            add_value(member, fmt::format("{}_{}", name, part.empty() ? std::to_string(i) : part),
                      fmt::format("{}.{}", path, label_of(member, i)));
        }
        return;
    }
    std::optional<Column> twin;
    if (is_wide(parameter.kind, parameter.size)) twin = {"_float", Type::float64, false, "The same, rounded."};
    if (parameter.kind == Kind::string)
        twin = {"_hex", Type::bytes, true, "Its exact bytes. NULL if the text is exact."};

    const std::string claimed = claim(name, twin ? twin->name : "");
    columns_.push_back({claimed, column_type(parameter), false,
                        fmt::format("The argument `{}`, of type `{}`{}.", path, parameter.type(),
                                    parameter.kind == Kind::array ? ", as JSON" : "")});
    if (!twin) return;
    twin->name = claimed + twin->name;
    columns_.push_back(*std::move(twin));
}

std::string ColumnList::claim(const std::string& wanted, const std::string& twin_suffix) {
    const size_t room = longest_name - twin_suffix.size();
    std::string name = wanted.substr(0, room);
    const auto is_free = [&] {
        return is_lower(name.front()) && !is_reserved_in_sql(name) && !taken_.contains(name) &&
               !taken_.contains(name + twin_suffix);
    };
    for (size_t attempt = 1; !is_free(); ++attempt) {
        const std::string number = attempt == 1 ? "" : fmt::format("_{}", attempt);
        name = fmt::format("arg_{}", wanted).substr(0, room - number.size()).append(number);
    }
    taken_.insert({name, name + twin_suffix});
    return name;
}

}  // namespace chainkeep::execution::abi
