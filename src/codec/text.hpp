#pragma once

#include <string>
#include <string_view>

#include "base/bytes.hpp"

namespace chainkeep {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Bytes as text that every store accepts: each invalid UTF-8 sequence becomes U+FFFD, and NULs are dropped.
std::string readable_text(ByteView bytes);

/// Foreign text made fit for a message: one short line of valid UTF-8, with no control characters.
std::string excerpt(std::string_view text);

/// `text` with `***` wherever `secret` stood. One too short to be a key is left, as masking it would only garble.
std::string masked(std::string text, std::string_view secret);

/// The size of the longest start of UTF-8 `text` that has at most `most` bytes, and cuts no character. `text` is
/// longer.
size_t whole_characters(std::string_view text, size_t most);

std::string to_base64(std::string_view bytes);
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);

/// Without white space at either end.
std::string_view trim(std::string_view text);
std::string_view trim_end(std::string_view text);

}  // namespace chainkeep
