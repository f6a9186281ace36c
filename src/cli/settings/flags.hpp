#pragma once

#include "cli/settings/options.hpp"
#include "cli/settings/parser.hpp"

namespace chainkeep::cli {

/// Whether a setting may come from the environment too. One `.env` serves every verb, and its range or loaders are
/// not meant for all of them.
enum class From : uint8_t { flag, flag_or_environment };

/// The groups of settings that verbs share.
struct Flags {
    Settings settings;
    Options& options;

    Flags& logging();
    Flags& store();
    Flags& beacon();
    Flags& rpc();
    /// How the nodes are pressed.
    Flags& fetching();
    Flags& range(From from);
    /// The same for a verb that has nodes, where a start may count back from their head.
    Flags& range_from_head(From from);
    Flags& ends(From from);
    /// The rest of the ways to bound what is fetched.
    Flags& bounds();
    /// What a new store, or a new range, is filled with.
    Flags& scope();
    /// The loaders to run, with all that those need.
    Flags& selection();
    /// The loaders to look at, and no others.
    Flags& only_loaders(From from);
    Flags& workers();
    Flags& merging();
    Flags& senders();
    Flags& raw();
    Flags& following();
    Flags& metrics();
    Flags& serving();
    Flags& json();
    Flags& batch_size();
};

}  // namespace chainkeep::cli
