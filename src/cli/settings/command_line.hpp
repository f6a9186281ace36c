#pragma once

#include <optional>

#include "cli/settings/options.hpp"

namespace chainkeep::cli {

struct Command {
    Verb verb = nullptr;
    Options options;
};

/// Nothing if it has printed help or the version. Throws UsageError.
std::optional<Command> parse_command_line(int argc, const char* const* argv);

}  // namespace chainkeep::cli
