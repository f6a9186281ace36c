#pragma once

#include <optional>
#include <string>
#include <vector>

#include "table/table.hpp"

namespace chainkeep::era {

enum class Extension : uint8_t { era, era1, ere };

/// What a file's name says of it, as in `sepolia-00021-b8814b14.era1`. One that was renamed has only its extension.
struct FileName {
    /// Nothing unless it is an era file's.
    static std::optional<FileName> of(const std::string& path);

    Layer layer() const { return extension == Extension::era ? Layer::consensus : Layer::execution; }
    /// Throws BadData unless the name has no root, or has the start of this one.
    void check_root(const Hash& root, std::string_view what) const;

    std::string path;
    Extension extension{};
    std::string network;
    std::optional<uint64_t> era;
    std::string short_root;
};

/// The era files that `path` is or holds, in the order of their names.
std::vector<FileName> find_files(const std::string& path);

}  // namespace chainkeep::era
