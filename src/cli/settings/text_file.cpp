#include "cli/settings/text_file.hpp"

#include <array>
#include <fstream>
#include <system_error>

#include "base/error.hpp"
#include "codec/text.hpp"

namespace chainkeep::cli {

std::string read_text_file(const std::string& path, std::optional<size_t> most_mb) {
    std::ifstream file(path, std::ios::binary);
    std::string text;
    // A pipe has no size to ask for.
    for (std::array<char, 1 << 16> block{}; file;) {
        file.read(block.data(), block.size());
        text.append(block.data(), file.gcount());
        if (most_mb && text.size() > *most_mb << 20) throw UsageError("{} is over {} MB", path, *most_mb);
    }
    if (!file.eof()) throw UsageError("cannot read {}: {}", path, std::generic_category().message(errno));
    if (text.contains('\0')) throw UsageError("{} looks like UTF-16; save it as UTF-8", path);
    if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
    return text;
}

}  // namespace chainkeep::cli
