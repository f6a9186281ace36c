#include "cli/values.hpp"

#include <chrono>
#include <sstream>

#include "base/error.hpp"
#include "codec/number.hpp"
#include "codec/text.hpp"

namespace chainkeep::cli {

uint64_t parse_count(std::string_view text) {
    std::string digits = to_lower(trim(text));
    std::erase(digits, '_');
    size_t zeros = digits.ends_with('k') ? 3 : digits.ends_with('m') ? 6 : 0;
    if (zeros > 0) digits.pop_back();
    if (const size_t point = digits.find('.'); point != std::string::npos && digits.size() - point - 1 <= zeros) {
        zeros -= digits.size() - point - 1;
        digits.erase(point, 1);
    }
    // No chain will come near 10^15, and below it no sum of positions can overflow.
    constexpr size_t most_digits = 15;
    if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos ||
        digits.size() + zeros > most_digits) {
        throw UsageError("'{}' is not a whole number such as 20000000, 20_000_000 or 20M", excerpt(text));
    }
    return parse_uint64(digits.append(zeros, '0'));
}

Timestamp parse_time(std::string_view text) {
    std::string normal = to_upper(trim(text));
    if (normal.ends_with(" UTC")) normal.resize(normal.size() - 4);
    if (normal.ends_with('Z')) normal.pop_back();
    if (normal.size() > 10 && normal[10] == ' ') normal[10] = 'T';
    // A year of four digits comes first, or 01-02-03 would be read as something.
    if (normal.find('-') == 4) {
        for (const char* format : {"%F", "%FT%R", "%FT%T", "%FT%R%Ez", "%FT%T%Ez"}) {
            std::istringstream stream(normal);
            std::chrono::sys_seconds time;
            if (std::chrono::from_stream(stream, format, time) && stream.peek() == EOF)
                return {time.time_since_epoch().count()};
        }
    }
    throw UsageError("'{}' is not a date or time such as 2024-03-13 or 2024-03-13T13:55:35Z", excerpt(text));
}

}  // namespace chainkeep::cli
