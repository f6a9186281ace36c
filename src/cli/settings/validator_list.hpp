#pragma once

#include "base/range.hpp"
#include "consensus/dataset.hpp"

namespace chainkeep::cli {

/// The validators that `--validators` names.
struct ValidatorList {
    RangeSet indexes;
    std::vector<consensus::BlsPubkey> pubkeys;
    /// The word `all` was given, in place of a list.
    bool all = false;

    /// Adds indexes, ranges such as `10-19`, and keys. Commas, semicolons, white space and quotes part them, and `#`
    /// starts a comment. `source` names the text in a UsageError.
    void add(std::string_view text, std::string_view source);
    /// The same for an argument, in which `@file` stands for that file's text.
    void add_argument(const std::string& argument);

    /// What `add_argument` reads back.
    std::string text() const;
    /// Of the indexes alone.
    consensus::ValidatorFilter filter() const;

    bool empty() const { return !all && indexes.empty() && pubkeys.empty(); }
};

}  // namespace chainkeep::cli
