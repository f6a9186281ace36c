#include "support.hpp"

#include <array>
#include <cstdlib>
#include <memory>
#include <ranges>

#include <zlib.h>

namespace chainkeep::test {
namespace {

std::vector<std::string> split(std::string_view text, char separator) {
    return std::views::split(text, separator) | std::ranges::to<std::vector<std::string>>();
}

}  // namespace

std::string bytes_of(std::string_view digits) {
    std::string packed(digits);
    std::erase(packed, ' ');
    std::string bytes;
    for (size_t i = 0; i < packed.size(); i += 2)
        bytes += static_cast<char>(std::stoi(packed.substr(i, 2), nullptr, 16));
    return bytes;
}

std::string recorded(const std::string& path) {
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen((CHAIN_DATA "/" + path).c_str(), "rb"), gzclose);
    if (!file) throw Error("cannot open {}", path);
    std::string text;
    std::array<char, 1 << 16> buffer{};
    for (int size = 0; (size = gzread(file.get(), buffer.data(), buffer.size())) > 0;) text.append(buffer.data(), size);
    return text;
}

std::vector<std::map<std::string, std::string>> recorded_index(const std::string& folder) {
    const auto lines = split(recorded(folder + "/index.tsv"), '\n');
    const auto names = split(lines.front(), '\t');
    std::vector<std::map<std::string, std::string>> rows;
    for (const std::string& line : lines | std::views::drop(1)) {
        const auto cells = split(line, '\t');
        if (cells.empty()) continue;
        auto& row = rows.emplace_back();
        for (size_t i = 0; i < names.size(); ++i) row[names[i]] = i < cells.size() ? cells[i] : "";
    }
    return rows;
}

ScratchFolder::ScratchFolder() : path_(std::filesystem::temp_directory_path() / "chainkeep-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw Error("cannot create {}", path_);
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace chainkeep::test
