#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/error.hpp"
#include "cli/settings/values.hpp"
#include "codec/text.hpp"

namespace CLI {
class App;
}

namespace chainkeep::cli {

/// A flag, with the variable of the environment that stands in for it.
struct Name {
    std::string flag;
    std::string variable;
};

/// The headings of a verb's help, in its order: what most runs need comes first.
enum class Topic : uint8_t {
    own,
    places,
    range,
    selection,
    contracts,
    following,
    serving,
    node_load,
    resources,
    monitoring
};

/// Declares the settings of one verb, or the verbs of a group. CLI11 finds each setting's text; reading it is left to
/// us, because CLI11 drops a variable that it cannot read without a word. One with no help is left out of `--help`.
class Settings {
  public:
    using Reader = std::function<void(const std::string&)>;

    explicit Settings(CLI::App& verb, Topic topic = Topic::own) : verb_(verb), topic_(topic) {}

    /// The same verb, whose help has what is declared next under that heading.
    Settings under(Topic topic) const { return Settings(verb_, topic); }
    /// Adds lines to the end of the verb's help.
    void explain(const std::string& lines) const;

    Settings group(const std::string& name, const std::string& help) const;
    Settings verb(const std::string& name, const std::string& help, const std::string& example,
                  std::function<void()> on_chosen) const;

    /// Given twice, the last counts.
    void add(const Name& name, const std::string& kind, const std::string& help, const Reader& read) const;
    /// Given twice, both count.
    void add_each(const Name& name, const std::string& kind, const std::string& help, const Reader& read) const;
    void flag(const std::string& name, const std::string& help, bool& value) const;
    /// One of two flags that say opposite things.
    void flag(const std::string& name, const std::string& help, std::optional<bool>& value, bool meaning) const;
    /// It may be repeated, and each may be a list with commas.
    void list(const Name& name, const std::string& kind, const std::string& help,
              std::vector<std::string>& values) const;

    void text(const Name& name, const std::string& kind, const std::string& help, auto& value) const {
        add(name, kind, help, [&value](const std::string& text) { value = text; });
    }

    void boolean(const Name& name, const std::string& help, auto& value) const {
        add(name, "true|false", help, [&value](const std::string& text) { value = parse_boolean(text); });
    }

    void time(const Name& name, const std::string& help, std::optional<Timestamp>& value) const {
        add(name, "DATE", help, [&value](const std::string& text) { value = parse_time(text); });
    }

    template <class Count>
    void count(const Name& name, const std::string& help, auto& value, Count least,
               Count most = std::numeric_limits<Count>::max()) const {
        add(name, "N", help, [&value, least, most](const std::string& text) {
            const uint64_t number = parse_count(text);
            if (number < least || number > most) throw UsageError("must be from {} to {}", least, most);
            value = static_cast<Count>(number);
        });
    }

    template <class Target, class Value = Target>
    void choice(const Name& name, const std::string& help, Target& value,
                const std::vector<std::pair<std::string, Value>>& choices) const {
        std::string kind;
        for (const auto& [word, meaning] : choices) kind += (kind.empty() ? "" : "|") + word;
        add(name, kind, help, [&value, choices, kind](const std::string& text) {
            for (const auto& [word, meaning] : choices) {
                if (word == to_lower(trim(text))) return void(value = meaning);
            }
            throw UsageError("'{}' is not one of {}", excerpt(text), kind);
        });
    }

  private:
    CLI::App& verb_;
    Topic topic_;
};

/// Reads the command line by what `declare` says. False if it has printed help or the version. Throws UsageError.
bool parse(int argc, const char* const* argv, const std::function<void(const Settings&)>& declare);

}  // namespace chainkeep::cli
