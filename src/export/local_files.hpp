#pragma once

#include <functional>

#include "store/linux.hpp"

namespace chainkeep::exporting {

/// Visits all of a file's bytes, a piece at a time.
void visit_bytes(const os::File& file, const std::function<void(std::string_view)>& visit);

/// A file that appears whole or not at all, on any file system that can rename. Until then it has a hidden name, which
/// the next run takes over if this one is killed.
class NewFile {
  public:
    NewFile(const std::string& folder, std::string_view name);
    NewFile(const NewFile&) = delete;
    NewFile& operator=(const NewFile&) = delete;
    ~NewFile();

    void append(std::string_view bytes) const { file_.append(bytes); }
    /// Gives it its name, in place of any file that has it.
    void publish();

    /// The name that a file with this hidden one was to get. Nothing for any other name.
    static std::optional<std::string_view> name_behind(std::string_view hidden);

  private:
    std::string folder_;
    std::string path_;
    os::File file_;
    bool is_published_ = false;
};

}  // namespace chainkeep::exporting
