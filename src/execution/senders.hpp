#pragma once

#include "table/scope.hpp"

namespace chainkeep::execution {

/// The option, of both layers' blocks, that gives each derived transaction the sender that its signature proves.
inline constexpr std::string_view senders_option = "senders";

inline bool recovers_senders(const LoaderOptions& options) {
    return options.contains(senders_option);
}

/// What a chain of either layer keeps of a run's options. Senders make no difference to the replies.
inline LoaderOptions senders_at(Stage stage, const LoaderOptions& wanted) {
    LoaderOptions options;
    if (stage == Stage::transform) set_option(options, senders_option, option_of(wanted, senders_option));
    return options;
}

}  // namespace chainkeep::execution
