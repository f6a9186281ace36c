#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/range.hpp"

/// The system calls of the stores, and those that make the Parquet store atomic. Each throws an Error that names the
/// path and the cause.
namespace chainkeep::os {

/// An open file or folder.
class File {
  public:
    /// For reading; nothing if there is none.
    static std::optional<File> open_if_exists(const std::string& path);
    static File open(const std::string& path);
    /// For reading and writing, created if need be.
    static File create(const std::string& path);
    /// A file with no name, on the file system of `folder`. Unless it is linked, it vanishes with its process.
    static File unnamed(const std::string& folder);
    /// The same in `$TMPDIR`.
    static File temporary();

    File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}
    ~File();

    const std::string& path() const { return path_; }
    /// A second descriptor, for a library that closes what it is given.
    int duplicate() const;

    uint64_t size() const;
    /// An inode's number is used again, so its size and time go with it.
    using Identity = std::array<int64_t, 4>;
    Identity identity() const;

    /// Gives the count read, which is 0 at the end.
    size_t read_at(uint64_t offset, std::span<char> buffer) const;
    void append(std::string_view bytes) const;
    /// Only for a small file.
    std::string read() const;
    void write_at(uint64_t offset, std::string_view bytes) const;
    void sync() const;
    /// Gives the file a name, in one step if the name is taken. `spare` is a free name to use on the way.
    void link_as(const std::string& path, const std::string& spare) const;

    /// Waits for a lock on the whole file. Every lock ends when the file is closed.
    void lock() const;
    bool try_lock_bytes(Range range) const;
    /// One of the ranges that others have locked within `range`.
    std::optional<Range> find_locked_bytes(Range range) const;

  private:
    File(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}

    int descriptor_;
    std::string path_;
};

struct Entry {
    uint64_t inode = 0;
    bool is_folder = false;
};

/// Nothing for a folder that does not exist.
std::map<std::string, Entry> list(const std::string& folder);

std::string join(std::string_view folder, std::string_view name);

/// Of an entry itself, and not of what it links to.
struct Status {
    uint64_t inode = 0;
    bool is_folder = false;
    bool is_link = false;
    bool is_mount_point = false;
    uint64_t size = 0;
    /// The part below a second of the time when it was last changed.
    uint32_t modified_nanoseconds = 0;
};

/// Nothing if there is no such entry.
std::optional<Status> status(const std::string& path);
/// Only an entry's owner may.
void try_set_modified_nanoseconds(const std::string& path, uint32_t nanoseconds);
bool may_write(const std::string& path);
/// Whether two folders are on one mount of one file system, so that an entry can move between them.
bool on_same_mount(const std::string& first, const std::string& second);

/// What `chmod`, `chown`, `setfacl` and `setfattr` set.
struct Attributes {
    uint32_t mode = 0;
    uint32_t owner = 0;
    uint32_t group = 0;
    std::map<std::string, std::string> extended;

    bool operator==(const Attributes&) const = default;
};

Attributes attributes(const std::string& path);
/// Sets those that differ, as far as this user may.
void set_attributes(const std::string& path, const Attributes& wanted);

void make_folders(const std::string& path);
/// Makes a folder's entries durable, and its own name too as far up as we could have made it.
void sync_with_parents(const std::string& folder);
/// Removes a folder with all that it holds, if it is still there, when this object ends.
class TreeRemover {
  public:
    explicit TreeRemover(std::string path) : path_(std::move(path)) {}
    TreeRemover(const TreeRemover&) = delete;
    TreeRemover& operator=(const TreeRemover&) = delete;
    ~TreeRemover();

  private:
    std::string path_;
};

/// A file or an empty folder, if it is there.
void remove(const std::string& path);
void hard_link(const std::string& existing, const std::string& added);
/// False if there is no such file.
bool link_if_exists(const std::string& existing, const std::string& added);
bool try_hard_link(const std::string& existing, const std::string& added);
void move(const std::string& from, const std::string& to);
/// False if the name `to` is taken.
bool move_if_free(const std::string& from, const std::string& to);
/// Swaps two folders in one step.
void exchange(const std::string& first, const std::string& second);

}  // namespace chainkeep::os
