#include "cli/settings/parser.hpp"

#include <CLI/CLI.hpp>

#include "cli/settings/spelling.hpp"

namespace chainkeep::cli {
namespace {

constexpr std::array headings{"OPTIONS",
                              "NODES AND STORE",
                              "RANGE",
                              "WHAT TO INDEX",
                              "CONTRACTS",
                              "FOLLOWING THE HEAD",
                              "API AND STATUS PAGE",
                              "LOAD ON THE NODES",
                              "RESOURCES",
                              "MONITORING AND LOGS"};

std::string heading_of(Topic topic) {
    return headings.at(std::to_underlying(topic));
}

/// CLI11 would put the headings in the order in which their first flags were declared.
class ByTopic : public CLI::Formatter {
  public:
    std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
        if (mode == CLI::AppFormatMode::Sub) return make_expanded(app, mode);
        std::string text = make_description(app) + make_usage(app, name) + make_positionals(app);
        for (const char* heading : headings) {
            const auto options = app->get_options(
                [&](const CLI::Option* one) { return one->get_group() == heading && one->nonpositional(); });
            if (!options.empty()) text += make_group(heading, /*is_positional=*/false, options);
        }
        return text + make_subcommands(app, mode) + make_footer(app);
    }
};

/// The verbs or the long flags that the help of `app` shows.
std::vector<std::string> words_of(const CLI::App& app) {
    std::vector<std::string> words;
    for (const CLI::App* verb : app.get_subcommands({})) words.push_back(verb->get_name());
    for (const CLI::Option* option : app.get_options()) {
        if (!option->get_group().empty() && option->nonpositional()) words.push_back(option->get_name());
    }
    return words;
}

CLI::Option* add_option(CLI::App& verb, Topic topic, const Name& name, const std::string& kind, const std::string& help,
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
    return option->group(help.empty() ? "" : heading_of(topic));
}

}  // namespace

Settings Settings::group(const std::string& name, const std::string& help) const {
    return Settings(*verb_.add_subcommand(name, help)->require_subcommand(1));
}

Settings Settings::verb(const std::string& name, const std::string& help, const std::string& example,
                        std::function<void()> on_chosen) const {
    return Settings(
        *verb_.add_subcommand(name, help)->footer("Example:\n  chainkeep " + example)->callback(std::move(on_chosen)));
}

void Settings::explain(const std::string& lines) const {
    verb_.footer(verb_.get_footer() + "\n" + lines);
}

void Settings::add(const Name& name, const std::string& kind, const std::string& help, const Reader& read) const {
    add_option(verb_, topic_, name, kind, help, read)->take_last();
}

void Settings::add_each(const Name& name, const std::string& kind, const std::string& help, const Reader& read) const {
    add_option(verb_, topic_, name, kind, help, read)->take_all()->allow_extra_args(!name.flag.starts_with('-'));
}

void Settings::flag(const std::string& name, const std::string& help, bool& value) const {
    verb_.add_flag(name, value, help)->group(heading_of(topic_));
}

void Settings::flag(const std::string& name, const std::string& help, std::optional<bool>& value, bool meaning) const {
    const auto set = [&value, meaning, name] {
        if (value == !meaning) throw UsageError("give {} or its opposite, not both", name);
        value = meaning;
    };
    verb_.add_flag_callback(name, set, help)->group(heading_of(topic_));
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
    app.formatter(std::make_shared<ByTopic>());
    app.require_subcommand(1);
    declare(Settings(app));
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return false;
    } catch (const CLI::ParseError& error) {
        const CLI::App* chosen = &app;
        std::string path = "chainkeep";
        while (!chosen->get_subcommands().empty()) {
            chosen = chosen->get_subcommands().front();
            path += " " + chosen->get_name();
        }
        const auto extras = app.remaining(/*recurse=*/true);
        if (argc == 1) {
            fmt::print("{}", app.help());
            return false;
        }
        if (extras.empty()) throw UsageError("{}; see {} --help", error.what(), path);
        const std::string word = extras.front().substr(0, extras.front().find('='));
        const auto meant = nearest_word(word, words_of(*chosen));
        throw UsageError("'{}' is no verb or flag here; {}", excerpt(word),
                         meant ? fmt::format("did you mean {}?", *meant) : fmt::format("see {} --help", path));
    }
    return true;
}

}  // namespace chainkeep::cli
