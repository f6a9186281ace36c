#include "store/parquet/file_names.hpp"

#include <charconv>

#include <fmt/format.h>

namespace chainkeep {
namespace {

constexpr std::string_view base_name = "base.parquet";

}  // namespace

std::string file_name(Range range) {
    return range.empty() ? std::string(base_name) : fmt::format("{:012}-{:012}.parquet", range.begin, range.end - 1);
}

std::optional<Range> range_of_file(std::string_view name) {
    Range range;
    if (name == base_name) return range;
    const char* dash = std::from_chars(name.begin(), name.end(), range.begin).ptr;
    if (dash != name.end()) std::from_chars(dash + 1, name.end(), range.end);
    ++range.end;
    return file_name(range) == name ? std::optional(range) : std::nullopt;
}

}  // namespace chainkeep
