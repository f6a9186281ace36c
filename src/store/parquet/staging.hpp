#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "store/parquet/file_names.hpp"

namespace chainkeep {

/// A name that no reader sees. It is removed with this object, so its file lasts only if a commit has linked it.
class StagedFile {
  public:
    explicit StagedFile(std::string path) : path_(std::move(path)) {}
    StagedFile(StagedFile&& other) noexcept : path_(std::exchange(other.path_, "")) {}
    ~StagedFile();

    const std::string& path() const { return path_; }

  private:
    std::string path_;
};

/// The folder in which a layer's new files wait for their commit. They need not be kept open there.
class Staging {
  public:
    /// `working` is the layer's folder of working files.
    explicit Staging(const std::string& working) : folder_(working + "/staging"), owners_(working + "/staging.lock") {}

    /// A name that is free.
    StagedFile new_name();
    /// Removes what dead processes have left.
    void sweep() const;

  private:
    std::string folder_;
    /// A process locks the byte of its number in this file, and starts each name with that number.
    std::string owners_;
    std::once_flag registered_;
    std::optional<os::File> lock_;
    uint64_t owner_ = 0;
    std::atomic<uint64_t> count_ = 0;
};

/// What one commit does to the files of a layer.
struct Delta {
    struct Added {
        StagedFile content;
        Generation generation;
    };

    std::map<FileId, Added> added;
    std::set<FileId> removed;
    /// Files that stay as they are, and move on to another generation.
    std::map<FileId, Generation> promoted;

    bool empty() const { return added.empty() && removed.empty() && promoted.empty(); }
};

}  // namespace chainkeep
