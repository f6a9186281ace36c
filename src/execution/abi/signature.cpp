#include "execution/abi/signature.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "codec/text.hpp"
#include "execution/abi/layout.hpp"

namespace chainkeep::execution::abi {
namespace {

/// The number that follows `prefix` and ends `word`. Zero if there is none, as no type has that size.
uint64_t number_after(std::string_view prefix, std::string_view word) {
    if (!word.starts_with(prefix)) return 0;
    word.remove_prefix(prefix.size());
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    return error == std::errc{} && end == word.data() + word.size() && !word.starts_with('0') ? number : 0;
}

bool is_bit_count(uint64_t bits) {
    return bits > 0 && bits <= 256 && bits % 8 == 0;
}

std::string_view without_alias(std::string_view word) {
    if (word == "uint") return "uint256";
    if (word == "int") return "int256";
    if (word == "byte") return "bytes1";
    if (word == "fixed") return "fixed128x18";
    if (word == "ufixed") return "ufixed128x18";
    return word;
}

/// `fixedMxN` or `ufixedMxN`: an integer of M bits that counts units of 10^-N.
std::optional<Parameter> fixed_point_type(std::string_view word) {
    const bool is_unsigned = word.starts_with('u');
    const size_t cross = word.rfind('x');
    if (cross == std::string_view::npos) return std::nullopt;
    const uint64_t bits = number_after(is_unsigned ? "ufixed" : "fixed", word.substr(0, cross));
    const uint64_t decimals = number_after("x", word.substr(cross));
    if (!is_bit_count(bits) || decimals == 0 || decimals > 80) return std::nullopt;
    return Parameter{.kind = is_unsigned ? Kind::unsigned_integer : Kind::signed_integer,
                     .size = bits,
                     .spelling = std::string(word)};
}

Parameter elementary_type(std::string_view word) {
    word = without_alias(word);
    if (word == "address") return {.kind = Kind::address};
    if (word == "bool") return {.kind = Kind::boolean};
    if (word == "bytes") return {.kind = Kind::bytes};
    if (word == "string") return {.kind = Kind::string};
    // An address and a selector.
    if (word == "function") return {.kind = Kind::fixed_bytes, .size = 24, .spelling = "function"};
    if (const auto bits = number_after("uint", word); is_bit_count(bits))
        return {.kind = Kind::unsigned_integer, .size = bits};
    if (const auto bits = number_after("int", word); is_bit_count(bits))
        return {.kind = Kind::signed_integer, .size = bits};
    if (const auto size = number_after("bytes", word); size > 0 && size <= word_size)
        return {.kind = Kind::fixed_bytes, .size = size};
    if (auto type = fixed_point_type(word)) return *std::move(type);
    const bool is_declared = word.front() >= 'A' && word.front() <= 'Z';
    throw UsageError(
        "'{}' is no ABI type{}", excerpt(word),
        is_declared ? "; write a struct as (its members), an enum as uint8 and a contract as address" : "");
}

class Parser {
  public:
    explicit Parser(std::string_view text) : rest_(trim(text)) {}

    Declaration declaration() {
        std::string_view name = word();
        if (name == "event" && !rest_.starts_with('(')) name = word();
        if (name.empty()) refuse("the event's name");
        Declaration read{.event = {std::string(name), parameters(0)}};
        read.anonymous = take_word("anonymous");
        take(';');
        expect_end();
        return read;
    }

    Parameter json_type(std::vector<Parameter> members) {
        Parameter type = with_dimensions(take_word("tuple") ? tuple_of(std::move(members)) : elementary());
        expect_end();
        return type;
    }

  private:
    static Parameter tuple_of(std::vector<Parameter> members) {
        return {.kind = Kind::tuple, .components = std::move(members)};
    }

    static void check_depth(size_t depth) {
        if (depth > limit::nesting) throw UsageError("arrays and tuples are nested over {} deep", limit::nesting);
    }

    [[noreturn]] void refuse(std::string_view expected) const {
        if (rest_.empty()) throw UsageError("expected {} at the end", expected);
        throw UsageError("expected {} at '{}'", expected, excerpt(rest_.substr(0, 30)));
    }

    void expect_end() const {
        if (!rest_.empty()) refuse("nothing more");
    }

    void skip(size_t size) { rest_ = trim(rest_.substr(size)); }

    std::string_view next_word() const {
        return {rest_.begin(), std::ranges::find_if_not(rest_, is_identifier_character)};
    }

    std::string_view word() {
        const std::string_view found = next_word();
        skip(found.size());
        return found;
    }

    bool take_word(std::string_view wanted) { return next_word() == wanted && !word().empty(); }

    bool take(char symbol) {
        if (!rest_.starts_with(symbol)) return false;
        skip(1);
        return true;
    }

    Parameter elementary() {
        if (next_word().empty()) refuse("a type");
        Parameter type = elementary_type(word());
        if (type.kind == Kind::address) take_word("payable");
        return type;
    }

    Parameter with_dimensions(Parameter type) {
        for (size_t depth = 1; take('['); ++depth) {
            check_depth(depth);
            Parameter array{.kind = Kind::array, .size = number_after("", next_word())};
            if (array.size > 0) word();
            if (!take(']')) refuse(array.size > 0 ? "]" : "] or a length above 0");
            array.components.push_back(std::move(type));
            type = std::move(array);
        }
        return type;
    }

    Parameter parameter(size_t depth) {
        const bool is_tuple = take_word("tuple") || rest_.starts_with('(');
        Parameter read = with_dimensions(is_tuple ? tuple_of(parameters(depth + 1)) : elementary());
        read.indexed = take_word("indexed");
        if (read.indexed && depth > 0) throw UsageError("a member of a tuple cannot be indexed");
        read.name = word();
        return read;
    }

    std::vector<Parameter> parameters(size_t depth) {
        check_depth(depth);
        if (!take('(')) refuse("(");
        std::vector<Parameter> list;
        if (take(')')) return list;
        do {
            if (++count_ > limit::parameters)
                throw UsageError("it has over {} parameters and members", limit::parameters);
            list.push_back(parameter(depth));
        } while (take(','));
        if (!take(')')) refuse("a comma or )");
        return list;
    }

    std::string_view rest_;
    size_t count_ = 0;
};

}  // namespace

Declaration parse_declaration(std::string_view signature) {
    try {
        Declaration declaration = Parser(signature).declaration();
        if (!declaration.anonymous) check_event(declaration.event);
        return declaration;
    } catch (const UsageError& error) {
        throw UsageError("in the event '{}': {}", excerpt(signature), error.what());
    }
}

Parameter parse_type(std::string_view type, std::vector<Parameter> members) {
    return Parser(type).json_type(std::move(members));
}

void refuse_anonymous(std::string_view name) {
    throw UsageError("the event {} is anonymous: its logs have no topic to find them by", excerpt(name));
}

Event parse_event(std::string_view signature) {
    Declaration declaration = parse_declaration(signature);
    if (declaration.anonymous) refuse_anonymous(declaration.event.name);
    return std::move(declaration.event);
}

}  // namespace chainkeep::execution::abi
