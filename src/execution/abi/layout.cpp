#include "execution/abi/layout.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "codec/text.hpp"

namespace chainkeep::execution::abi {
namespace {

void check_name(const std::string& name) {
    if (!std::ranges::all_of(name, is_identifier_character))
        throw UsageError("'{}' is no name: only letters, digits, _ and $ are allowed", excerpt(name));
    if (name.size() > limit::name_length) throw UsageError("a name is over {} characters long", limit::name_length);
}

/// Gives the number of parameters, this one and the members within it.
size_t check_parameter(const Parameter& parameter, size_t depth) {
    if (depth > limit::nesting) throw UsageError("arrays and tuples are nested over {} deep", limit::nesting);
    check_name(parameter.name);
    if (parameter.name == "indexed" || parameter.name == "payable")
        throw UsageError("'{}' is a keyword, and cannot name a parameter", parameter.name);
    size_t count = parameter.kind == Kind::array ? 0 : 1;
    for (const Parameter& component : parameter.components) count += check_parameter(component, depth + 1);
    return count;
}

size_t column_count(const Layout& layout) {
    if (layout.kind != Kind::tuple) return layout.kind == Kind::string || is_wide(layout.kind, layout.size) ? 2 : 1;
    size_t count = 0;
    for (const Layout& member : layout.components) count += column_count(member);
    return count;
}

void check_static_size(size_t bytes) {
    if (bytes > limit::static_bytes)
        throw UsageError("its values of fixed size take over {} MB", limit::static_bytes >> 20);
}

}  // namespace

Layout layout_of(const Parameter& parameter) {
    Layout layout{.kind = parameter.kind, .size = parameter.size};
    const bool is_array = parameter.kind == Kind::array;
    layout.dynamic =
        parameter.kind == Kind::bytes || parameter.kind == Kind::string || (is_array && parameter.size == 0);
    if (!is_array && parameter.kind != Kind::tuple) return layout;

    // Any number of empty values would fit in no data at all.
    if (parameter.components.empty()) throw UsageError("a tuple has no members");
    size_t bytes = 0;
    for (const Parameter& component : parameter.components) {
        const Layout& inner = layout.components.emplace_back(layout_of(component));
        layout.dynamic |= inner.dynamic;
        bytes += inner.head_size;
    }
    if (is_array) bytes *= std::min<uint64_t>(parameter.size, limit::static_bytes);
    check_static_size(bytes);
    if (!layout.dynamic) layout.head_size = bytes;
    return layout;
}

void check_event(const Event& event) {
    if (event.name.empty()) throw UsageError("an event has no name");
    check_name(event.name);
    size_t parameters = 0;
    size_t columns = 0;
    size_t bytes = 0;
    for (const Parameter& parameter : event.parameters) {
        parameters += check_parameter(parameter, 0);
        const Layout layout = layout_of(parameter);
        columns += parameter.indexed && !layout.is_word() ? 1 : column_count(layout);
        if (!parameter.indexed) bytes += layout.head_size;
    }
    check_static_size(bytes);
    if (const size_t indexed = std::ranges::count(event.parameters, true, &Parameter::indexed);
        indexed > limit::indexed)
        throw UsageError("{} parameters are indexed, and a log has room for {}", indexed, limit::indexed);
    if (parameters > limit::parameters) throw UsageError("it has over {} parameters and members", limit::parameters);
    if (columns > limit::columns) throw UsageError("it needs {} columns, and {} are allowed", columns, limit::columns);
}

}  // namespace chainkeep::execution::abi
