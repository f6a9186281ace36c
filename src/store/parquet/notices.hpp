#pragma once

#include "store/store.hpp"

/// A notice is a file that its process keeps locked. `working` is the layer's folder of working files.
namespace chainkeep {

/// It also removes those that dead processes have left.
std::unique_ptr<Claim> post_notice_file(const std::string& working, std::string_view text);
std::vector<std::string> read_notice_files(const std::string& working);

}  // namespace chainkeep
