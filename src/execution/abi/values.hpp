#pragma once

#include "execution/abi/layout.hpp"
#include "table/rows.hpp"

/// Single values of the ABI's encoding. `place` is where a value's head is in `frame`, and a frame runs from the start
/// of the enclosing tuple or array, which offsets count from, to the end of the data.
namespace chainkeep::execution::abi {

/// Offsets may share their targets, by which a small log could unfold into a huge value. One fits only if decoding
/// reads at most this many times its data. A compiler's encoding is read once.
inline constexpr size_t most_reads = 4;
/// The text of a log's cells is at most this many times its data and topics: a byte read gives at most `\u0001`.
inline constexpr size_t most_growth = 6 * most_reads;

/// Checks the values of one log's data. Each function gives what is wrong, or an empty text.
class ValueChecker {
  public:
    explicit ValueChecker(size_t data_size) : budget_(data_size * most_reads) {}

    std::string_view check(const Layout& layout, ByteView frame, size_t place);
    static std::string_view check_word(const Layout& layout, const uint8_t* word);

  private:
    std::string_view check_contents(const Layout& layout, ByteView contents);
    std::string_view check_items(const Layout& item, uint64_t count, ByteView frame);
    std::string_view spend(size_t bytes);

    size_t budget_;
};

/// Adds a checked value to its columns, which start at `cells`. Gives the first column after them.
Cells* append_value(const Layout& layout, ByteView frame, size_t place, Cells* cells);

}  // namespace chainkeep::execution::abi
