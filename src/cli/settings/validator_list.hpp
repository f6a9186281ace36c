#pragma once

#include "base/range.hpp"
#include "consensus/dataset.hpp"

namespace chainkeep::cli {

/// One row of a file with labels. It has an index, a key or a withdrawal address, and may have more than one.
struct ValidatorEntry {
    std::optional<uint64_t> index;
    std::optional<consensus::BlsPubkey> pubkey;
    std::optional<Address> address;
    std::string label;
    std::optional<Address> fee_recipient;
    /// As in `line 3 of mine.csv`.
    std::string place;
};

/// The validators that `--validators` names.
struct ValidatorList {
    RangeSet indexes;
    std::vector<consensus::BlsPubkey> pubkeys;
    /// Each stands for all the validators that withdraw to it.
    std::vector<Address> addresses;
    /// The word `all` was given, in place of a list.
    bool all = false;
    /// What the rows of CSV files say. Their validators are in the lists above too.
    std::vector<ValidatorEntry> entries;
    /// As they were given, so that the files can be read again.
    std::vector<std::string> arguments;

    /// Adds indexes, ranges such as `10-19`, keys and withdrawal addresses. Commas, semicolons, white space and quotes
    /// part them, and `#` starts a comment. `source` names the text in a UsageError.
    void add(std::string_view text, std::string_view source);
    /// The same for an argument, in which `@file` stands for such a list, a CSV file or deposit data.
    void add_argument(const std::string& argument);

    /// What `add_argument` reads back.
    std::string text() const;
    /// Of the indexes alone.
    consensus::ValidatorFilter filter() const;

    bool empty() const { return !all && indexes.empty() && pubkeys.empty() && addresses.empty(); }
};

}  // namespace chainkeep::cli
