#pragma once

#include <stop_token>
#include <string>

namespace chainkeep {

/// Makes `target` a store of hard links to the files of the store at `root`, each layer as it was at one moment. It
/// takes no lock, and `target` appears whole or not at all. Gives the number of files.
size_t make_snapshot(const std::string& root, const std::string& target, const std::stop_token& stop);

}  // namespace chainkeep
