#pragma once

#include <string>
#include <string_view>

#include "base/range.hpp"

namespace chainkeep::clickhouse {

/// Hides what has expired in a range, however many attempts and chunks that is, until a sweep has removed it. What is
/// stored there later is shown. The ledger keeps it among the marks of superseded rows, as
/// `[0, begin, end, last_attempt, sequence, seen_at, subject, kind, is_refilled]`.
struct Cutoff {
    enum class Kind : uint8_t {
        /// The rows of a table.
        rows = 1,
        /// The chunk rows of a loader.
        chunks,
        /// Only their `raw_kept`.
        raw_kept,
    };

    Kind kind = Kind::rows;
    /// The `subject_of` that table or loader.
    uint64_t subject = 0;
    Range range;
    /// It hides the rows of this attempt and earlier ones, and chunk rows from before the entry `sequence`.
    uint64_t last_attempt = 0;
    uint64_t sequence = 0;
    /// As in a Mark.
    uint64_t seen_at = 0;
    /// A later attempt has been opened in the range.
    bool is_refilled = false;

    bool is(const Cutoff& other) const {
        return kind == other.kind && subject == other.subject && range == other.range && sequence == other.sequence;
    }
    /// A condition on a table of chunk rows, given the SQL for a row's loader and for its start.
    std::string hides_chunk(std::string_view loader, std::string_view start) const;
};

/// A number for a name, as marks hold only numbers.
uint64_t subject_of(std::string_view name);

/// The loader of a row of the ledger's `load_state_chunks`, and of its `transformer_progress`.
inline constexpr std::string_view loader_of_load_row = "text_key";
inline constexpr std::string_view loader_of_progress_row = "substring(text_key, 5)";

/// The start of a query on the ledger in which `is_cut_off` may be used.
std::string with_cutoffs(std::string_view ledger);
/// A condition on a chunk row of the ledger: that a cutoff of this kind holds for it.
std::string is_cut_off(Cutoff::Kind kind, std::string_view loader);

}  // namespace chainkeep::clickhouse
