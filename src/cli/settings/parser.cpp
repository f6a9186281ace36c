#include "cli/settings/parser.hpp"

#include <CLI/CLI.hpp>

namespace chainkeep::cli {
namespace {

CLI::Option* add_option(CLI::App& verb, const Name& name, const std::string& kind, const std::string& help,
                        const Settings::Reader& read) {
    const auto read_each = [name, read](const CLI::results_t& texts) {
        try {
            for (const std::string& text : texts) read(text);
        } catch (const UsageError& error) {
            throw UsageError("{}{}{}: {}", name.flag, name.variable.empty() ? "" : " or ", name.variable, error.what());
        }
        return true;
    };
    CLI::Option* option = verb.add_option(name.flag, read_each, help)->type_name(kind)->envname(name.variable);
    return help.empty() ? option->group("") : option;
}

}  // namespace

Settings Settings::group(const std::string& name, const std::string& help) const {
    return Settings(*verb_.add_subcommand(name, help)->require_subcommand(1));
}

Settings Settings::verb(const std::string& name, const std::string& help, const std::string& example,
                        std::function<void()> on_chosen) const {
    return Settings(
        *verb_.add_subcommand(name, help)->footer("Example: chainkeep " + example)->callback(std::move(on_chosen)));
}

void Settings::add(const Name& name, const std::string& kind, const std::string& help, const Reader& read) const {
    add_option(verb_, name, kind, help, read)->take_last();
}

void Settings::add_each(const Name& name, const std::string& kind, const std::string& help, const Reader& read) const {
    add_option(verb_, name, kind, help, read)->take_all();
}

void Settings::flag(const std::string& name, const std::string& help, bool& value) const {
    verb_.add_flag(name, value, help);
}

void Settings::flag(const std::string& name, const std::string& help, std::optional<bool>& value, bool meaning) const {
    const auto set = [&value, meaning, name] {
        if (value == !meaning) throw UsageError("give {} or its opposite, not both", name);
        value = meaning;
    };
    verb_.add_flag_callback(name, set, help);
}

void Settings::list(const Name& name, const std::string& kind, const std::string& help,
                    std::vector<std::string>& values) const {
    add_each(name, kind, help, [&values](const std::string& text) {
        for (const auto& item : std::views::split(text, ',')) {
            if (!trim(std::string_view(item)).empty()) values.emplace_back(trim(std::string_view(item)));
        }
        // An empty list would stand for the default, which may be everything.
        if (values.empty()) throw UsageError("it names nothing");
    });
}

bool parse(int argc, const char* const* argv, const std::function<void(const Settings&)>& declare) {
    CLI::App app("Copies an Ethereum-family chain from ordinary nodes into tables, and checks what it stores.",
                 "chainkeep");
    app.set_version_flag("--version", "chainkeep " CHAINKEEP_VERSION);
    app.require_subcommand(1);
    declare(Settings(app));
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return false;
    } catch (const CLI::ParseError& error) {
        const auto extras = app.remaining(/*recurse=*/true);
        const std::string problem =
            extras.empty() ? error.what() : fmt::format("'{}' is no verb or flag here", excerpt(extras.front()));
        throw UsageError("{}; see chainkeep --help", problem);
    }
    return true;
}

}  // namespace chainkeep::cli
