#include <algorithm>

#include "base/log.hpp"
#include "codec/json.hpp"
#include "codec/text.hpp"
#include "execution/abi/abi.hpp"
#include "execution/abi/layout.hpp"
#include "execution/abi/signature.hpp"

namespace chainkeep::execution::abi {
namespace {

/// Adds the event that `signature` declares, if that is what it declares.
void add_signature(Abi& abi, std::string_view signature) {
    constexpr std::array others{"function", "error", "constructor", "fallback", "receive", "struct"};
    signature = trim(signature);
    const std::string_view keyword(signature.begin(), std::ranges::find_if_not(signature, is_identifier_character));
    if (signature.empty() || std::ranges::contains(others, keyword)) return;
    Declaration declaration = parse_declaration(signature);
    declaration.anonymous ? abi.anonymous.push_back(declaration.event.name)
                          : abi.events.push_back(std::move(declaration.event));
}

/// The size of the comment that `text` starts with, if any.
size_t comment_size(std::string_view text) {
    if (text.starts_with("//") || text.starts_with('#')) return std::min(text.find_first_of("\r\n"), text.size());
    if (!text.starts_with("/*")) return 0;
    const size_t end = text.find("*/", 2);
    if (end == std::string_view::npos) throw UsageError("a comment never closes");
    return end + 2;
}

/// Takes a declaration off `text`, without its comments. It ends with a line or a semicolon, outside any brackets.
std::string take_declaration(std::string_view& text) {
    std::string declaration;
    int64_t depth = 0;
    while (!text.empty()) {
        const size_t comment = comment_size(text);
        const char c = comment > 0 ? ' ' : text.front();
        text.remove_prefix(std::max<size_t>(comment, 1));
        if (depth <= 0 && (c == '\n' || c == '\r' || c == ';')) break;
        if (c == '(' || c == '{') ++depth;
        if (c == ')' || c == '}') --depth;
        declaration += c;
    }
    // In a function, which is not parsed, it would hide the events that follow.
    if (depth > 0) throw UsageError("a bracket never closes in '{}'", excerpt(declaration));
    return declaration;
}

bool starts_as_json(std::string_view text) {
    return text.starts_with('[') || text.starts_with('{');
}

Abi read_lines(std::string_view text) {
    Abi abi;
    for (std::string_view rest = text; !rest.empty();) {
        const std::string_view before = text.substr(0, text.size() - rest.size());
        try {
            if (starts_as_json(rest)) throw UsageError("JSON cannot follow a comment or a signature");
            add_signature(abi, take_declaration(rest));
        } catch (const UsageError& error) {
            throw UsageError("line {}: {}", std::ranges::count(before, text.contains('\n') ? '\n' : '\r') + 1,
                             error.what());
        }
    }
    return abi;
}

SharedJson parse_json(std::string_view text) {
    try {
        return SharedJson(text);
    } catch (const BadData& error) {
        throw UsageError("{}; look for a stray comma, a comment, or a missing quote or bracket", error.what());
    }
}

std::string_view text_of(Json object, std::string_view key) {
    const auto member = object.find(key);
    return member ? within(key, [&] { return member->scalar(); }) : "";
}

bool is_set(Json object, std::string_view key) {
    const auto member = object.find(key);
    return member && within(key, [&] { return member->boolean(); });
}

std::vector<Parameter> read_parameters(Json owner, std::string_view key) {
    std::vector<Parameter> parameters;
    const auto list = owner.find(key);
    if (!list) return parameters;
    for (const Json& item : within(key, [&] { return list->items(); })) {
        if (parameters.size() == limit::parameters)
            throw UsageError("it has over {} parameters and members", limit::parameters);
        Parameter& parameter =
            parameters.emplace_back(parse_type(text_of(item, "type"), read_parameters(item, "components")));
        parameter.name = text_of(item, "name");
        parameter.indexed = key == "inputs" && is_set(item, "indexed");
    }
    return parameters;
}

void add_entry(Abi& abi, Json entry) {
    if (entry.is_text()) return add_signature(abi, entry.text());
    if (text_of(entry, "type") != "event") return;
    const std::string name(text_of(entry, "name"));
    try {
        if (is_set(entry, "anonymous")) return abi.anonymous.push_back(name);
        check_event(abi.events.emplace_back(name, read_parameters(entry, "inputs")));
    } catch (const Error& error) {
        throw UsageError("in the event '{}': {}", excerpt(name), error.what());
    }
}

/// A JSON array, or a string that holds one.
Abi read_entries(Json entries) {
    const SharedJson inner = entries.is_text() ? SharedJson(entries.text()) : SharedJson();
    Abi abi;
    size_t index = 0;
    for (const Json& entry : (entries.is_text() ? inner.json : entries).items())
        within(index++, [&] { add_entry(abi, entry); });
    return abi;
}

/// The reply to `getabi` has the ABI as its result, and that to `getsourcecode` has it in a list of one object.
Abi read_etherscan(Json reply) {
    Json result = reply["result"];
    if (result.is_array() && !result.items().empty() && result.items()[0].is_object() &&
        result.items()[0].find("ABI")) {
        const Json source = result.items()[0];
        if (text_of(source, "Proxy") == "1")
            log::warning("this is the ABI of a proxy; most events are in that of its implementation, {}",
                         excerpt(text_of(source, "Implementation")));
        result = source["ABI"];
    }
    if (result.is_text() && !trim(result.text()).starts_with('['))
        throw UsageError("this is an error from Etherscan, and no ABI: {}", excerpt(result.text()));
    return read_entries(result);
}

Abi read_json(Json root) {
    if (!root.is_object()) return read_entries(root);
    if (const auto entries = root.find("abi")) return within("abi", [&] { return read_entries(*entries); });
    // The compiler's metadata, which Sourcify serves.
    if (const auto output = root.find("output"); output && output->is_object()) return read_json(*output);
    if (root.find("result")) return read_etherscan(root);
    if (root.find("status") && root.find("message"))
        throw UsageError("this is an error from Etherscan, and no ABI: {}", excerpt(text_of(root, "message")));
    if (text_of(root, "type") != "event")
        throw UsageError(R"(this JSON is no ABI: it is no array, and has no "abi" or "result")");
    Abi abi;
    add_entry(abi, root);
    return abi;
}

}  // namespace

Abi read_abi(std::string_view text) {
    const std::string_view content = trim(text);
    if (content.starts_with('<')) throw UsageError("this is a web page, and no ABI");
    const bool is_json = starts_as_json(content) || content.starts_with('"');
    try {
        Abi distinct;
        distinct.merge(is_json ? read_json(parse_json(content).json) : read_lines(text));
        return distinct;
    } catch (const BadData& error) {
        throw UsageError("{}", error.what());
    }
}

}  // namespace chainkeep::execution::abi
