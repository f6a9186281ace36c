#pragma once

#include "base/range.hpp"
#include "consensus/containers.hpp"

namespace chainkeep::cli {

/// The validators that `--validators` names.
struct ValidatorList {
    RangeSet indexes;
    std::vector<consensus::BlsPubkey> pubkeys;

    /// Adds indexes, ranges such as `10-19`, and keys. Commas, semicolons, white space and quotes part them, and `#`
    /// starts a comment. `source` names the text in a UsageError.
    void add(std::string_view text, std::string_view source);
    /// The same for an argument, in which `@file` stands for that file's text.
    void add_argument(const std::string& argument);

    bool empty() const { return indexes.empty() && pubkeys.empty(); }
};

}  // namespace chainkeep::cli
