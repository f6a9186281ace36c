#pragma once

#include "base/bytes.hpp"

namespace chainkeep {

/// How many bytes level 1 of FastLZ compresses `input` to. The OP stack charges by it, so it must make the very choices
/// of the commit that Fjord names, 344eb40.
size_t fastlz_size(ByteView input);

}  // namespace chainkeep
