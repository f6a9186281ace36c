#include "era/file_name.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "codec/hex.hpp"
#include "codec/number.hpp"
#include "codec/text.hpp"

namespace chainkeep::era {
namespace {

bool is_made_of(std::string_view word, size_t size, std::string_view characters) {
    return word.size() == size && word.find_first_not_of(characters) == std::string_view::npos;
}

}  // namespace

std::optional<FileName> FileName::of(const std::string& path) {
    static const std::map<std::string, Extension> extensions{
        {".era", Extension::era}, {".era1", Extension::era1}, {".ere", Extension::ere}};
    const std::filesystem::path file = to_lower(path);
    const auto extension = extensions.find(file.extension().string());
    // macOS leaves a hidden file of the same extension beside each that it copies.
    if (extension == extensions.end() || file.filename().string().starts_with("._")) return std::nullopt;

    FileName name{path, extension->second};
    const auto words = file.stem().string() | std::views::split('-') | std::ranges::to<std::vector<std::string>>();
    for (size_t i = 1; i + 1 < words.size(); ++i) {
        if (!is_made_of(words[i], 5, "0123456789") || !is_made_of(words[i + 1], 8, "0123456789abcdef")) continue;
        name.network = fmt::to_string(fmt::join(std::span(words).first(i), "-"));
        name.era = parse_uint64(words[i]);
        name.short_root = "0x" + words[i + 1];
    }
    return name;
}

void FileName::check_root(const Hash& root, std::string_view what) const {
    if (!to_hex(root).starts_with(short_root))
        throw BadData("its name has {}, and {} is {}", short_root, what, to_hex(root));
}

std::vector<FileName> find_files(const std::string& path) {
    std::vector<FileName> files;
    std::error_code failure;
    if (!std::filesystem::is_directory(path, failure)) {
        if (const auto name = FileName::of(path); name && !failure) files.push_back(*name);
        return files;
    }
    for (const auto& entry : std::filesystem::directory_iterator(path, failure)) {
        const auto name = FileName::of(entry.path().string());
        if (name && !entry.is_directory()) files.push_back(*name);
    }
    if (failure) throw Error("cannot list {}: {}", path, failure.message());
    std::ranges::sort(files, {}, &FileName::path);
    return files;
}

}  // namespace chainkeep::era
