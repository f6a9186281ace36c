#pragma once

#include "export/destination.hpp"
#include "export/manifest.hpp"
#include "export/subject.hpp"

namespace chainkeep::exporting {

/// One table's folder in a lake. New files go in first, then the manifest that lists them, and then the files that it
/// no longer lists go. So a kill leaves only files that are not listed, which the next run removes.
class LakeFolder {
  public:
    /// Writes nothing. Throws if the folder has other people's files and no manifest, or is for other rows.
    LakeFolder(Destination& destination, const Subject& subject);

    /// Makes the folder ours if it is new, and else clears up after a run that was killed.
    void prepare();

    /// Adds a file under a new name, which it gives. It counts once a manifest lists it.
    std::string add(Range range, const os::File& content);
    os::File open(const LakeFile& file);
    /// Writes the manifest, and removes the files that the last one listed and this one does not. Throws if another
    /// export has written one meanwhile.
    void commit();

    /// Whether `manifest` has ranges as stale that the stored one has not.
    bool has_new_stale() const { return manifest.stale != stale_; }
    std::string where() const { return destination_.where(folder_); }

    Manifest manifest;

  private:
    std::string stored_text();
    void check_fits(const Manifest& wanted) const;
    void forget_lost_files(const std::set<std::string>& present);

    Destination& destination_;
    std::string folder_;
    /// The manifest as we last read or wrote it, which is empty if there is none, and two of its parts.
    std::string text_;
    std::set<std::string> listed_;
    RangeSet stale_;
    /// Ours, and in no manifest.
    std::set<std::string> unlisted_;
};

}  // namespace chainkeep::exporting
