#pragma once

#include "table/table.hpp"

namespace chainkeep::exporting {

struct LakeFile {
    std::string name;
    /// Empty for a table that has no positions.
    Range range;
    uint64_t rows = 0;
    uint64_t bytes = 0;
    /// It is large enough, so only a repair replaces it.
    bool is_full = false;
};

/// Which files make up one table of a lake. A file that it does not list is no part of the table.
struct Manifest {
    /// Spark and Arrow pass over a name that starts so.
    static constexpr std::string_view file_name = "_manifest.json";

    /// Throws BadData.
    static Manifest parse(std::string_view text);
    std::string text() const;

    /// A name that no file has had, and that tells this table's files from anyone else's.
    std::string new_file_name(Range range) const;
    bool is_own_file_name(std::string_view name) const;

    std::string table;
    std::string network;
    /// Each as `name type`.
    std::vector<std::string> columns;
    std::string id;
    uint64_t revision = 0;

    /// The positions whose rows are all in `files`.
    RangeSet ranges;
    /// The part of those that the store has changed since, and that is not yet exported again.
    RangeSet stale;
    /// In order. They do not overlap.
    std::vector<LakeFile> files;

    /// The entry of the store's `changes` up to which `stale` is known, and what tells it from that of another store.
    uint64_t last_change = 0;
    std::string change_mark;
    /// Of the rows of a table that has no positions.
    std::string digest;
};

/// Eight random hex digits.
std::string random_tag();

}  // namespace chainkeep::exporting
