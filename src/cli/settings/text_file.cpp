#include "cli/settings/text_file.hpp"

#include <fstream>
#include <sstream>
#include <system_error>

#include "base/error.hpp"

namespace chainkeep::cli {

std::string read_text_file(const std::string& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) throw UsageError("cannot read {}: {}", path, std::generic_category().message(errno));
    std::ostringstream stream;
    stream << file.rdbuf();
    std::string text = std::move(stream).str();
    if (text.contains('\0')) throw UsageError("{} looks like UTF-16; save it as UTF-8", path);
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
    return text;
}

}  // namespace chainkeep::cli
