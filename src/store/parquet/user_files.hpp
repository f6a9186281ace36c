#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

/// What users keep among the tables. It stays at its path while the folder around it is swapped for another.
namespace chainkeep {

/// Moves a user's file or folder from a working folder to where it belongs. If another has taken its name, both are
/// kept.
void give_back(const std::string& hidden, const std::string& visible);

/// Takes the user's entries of one folder through one swap of `live` and `twin`.
class Handover {
  public:
    /// Before the swap: links each file into the twin, so that it is never missing. Throws for a folder that could not
    /// be moved.
    Handover(std::string live, std::string twin, const std::vector<std::string>& names);

    /// At once after the swap: moves the folders, which cannot be linked.
    void move_folders() const;
    /// Drops the spare links. What the user did to a file just before the swap is done again on its other link.
    void finish() const;

  private:
    std::string live_;
    std::string twin_;
    /// The inode that each name had.
    std::map<std::string, uint64_t> linked_;
    std::vector<std::string> unlinked_;
};

}  // namespace chainkeep
