#include "execution/abi/event.hpp"

#include <utility>

#include <fmt/format.h>

#include "codec/hash.hpp"

namespace chainkeep::execution::abi {
namespace {

/// The canonical form is what is hashed. The other has names and `indexed` too.
enum class Form : uint8_t { canonical, named };

std::string type_text(const Parameter& parameter, Form form);

std::string list_text(const std::vector<Parameter>& parameters, Form form) {
    std::string text;
    for (const Parameter& parameter : parameters) {
        if (!text.empty()) text += form == Form::named ? ", " : ",";
        text += type_text(parameter, form);
        if (form == Form::canonical) continue;
        if (parameter.indexed) text += " indexed";
        if (!parameter.name.empty()) text += " " + parameter.name;
    }
    return "(" + text + ")";
}

std::string type_text(const Parameter& parameter, Form form) {
    if (!parameter.spelling.empty()) return parameter.spelling;
    switch (parameter.kind) {
        case Kind::address: return "address";
        case Kind::boolean: return "bool";
        case Kind::unsigned_integer: return fmt::format("uint{}", parameter.size);
        case Kind::signed_integer: return fmt::format("int{}", parameter.size);
        case Kind::fixed_bytes: return fmt::format("bytes{}", parameter.size);
        case Kind::bytes: return "bytes";
        case Kind::string: return "string";
        case Kind::array:
            return type_text(parameter.components.front(), form) +
                   (parameter.size == 0 ? "[]" : fmt::format("[{}]", parameter.size));
        case Kind::tuple: return list_text(parameter.components, form);
    }
    std::unreachable();
}

}  // namespace

std::string Parameter::type() const {
    return type_text(*this, Form::canonical);
}

Hash Event::topic() const {
    return keccak256(as_bytes(name + list_text(parameters, Form::canonical)));
}

std::string Event::text() const {
    return name + list_text(parameters, Form::named);
}

}  // namespace chainkeep::execution::abi
