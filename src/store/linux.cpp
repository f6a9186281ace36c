#include "store/linux.hpp"

#include <array>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <ranges>

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/error.hpp"

namespace chainkeep::os {
namespace {

constexpr mode_t file_mode = 0666;

[[noreturn]] void fail(std::string_view action, std::string_view path, int code = errno) {
    throw Error("cannot {} {}: {}", action, path, std::generic_category().message(code));
}

auto checked(auto result, std::string_view action, std::string_view path) {
    if (result < 0) fail(action, path);
    return result;
}

struct stat status_of(int descriptor, std::string_view path) {
    struct stat status{};
    checked(::fstat(descriptor, &status), "read", path);
    return status;
}

struct flock byte_lock(Range range) {
    struct flock lock{};
    lock.l_type = F_WRLCK;
    lock.l_whence = SEEK_SET;
    lock.l_start = static_cast<off_t>(range.begin);
    lock.l_len = static_cast<off_t>(range.size());
    return lock;
}

std::optional<struct statx> extended_status(const std::string& path, int flags) {
    struct statx status{};
    if (::statx(AT_FDCWD, path.c_str(), flags, STATX_BASIC_STATS | STATX_MNT_ID, &status) == 0) return status;
    if (errno != ENOENT && errno != ENOTDIR) fail("read", path);
    return std::nullopt;
}

/// What `read` puts in a buffer, after telling its size for an empty one. Nothing if the file system keeps none.
std::string extended_attribute(const auto& read) {
    std::string bytes(std::max<ssize_t>(read(nullptr, 0), 0), '\0');
    if (!bytes.empty()) bytes.resize(std::max<ssize_t>(read(bytes.data(), bytes.size()), 0));
    return bytes;
}

/// Users who share a store may not change each other's folders, and that must not stop them.
void checked_unless_forbidden(int result, std::string_view path) {
    if (result != 0 && errno != EPERM && errno != EACCES && errno != EINVAL) fail("set the permissions of", path);
}

}  // namespace

std::optional<File> File::open_if_exists(const std::string& path) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 && errno == ENOENT) return std::nullopt;
    return File(checked(descriptor, "open", path), path);
}

File File::open(const std::string& path) {
    return {checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC), "open", path), path};
}

File File::create(const std::string& path) {
    return {checked(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, file_mode), "write to", path), path};
}

File File::unnamed(const std::string& folder) {
    return {checked(::open(folder.c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, file_mode), "write to", folder), folder};
}

File File::temporary() {
    return unnamed(std::filesystem::temp_directory_path());
}

File::~File() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

int File::duplicate() const {
    return checked(::fcntl(descriptor_, F_DUPFD_CLOEXEC, 0), "open", path_);
}

uint64_t File::size() const {
    return status_of(descriptor_, path_).st_size;
}

File::Identity File::identity() const {
    const struct stat status = status_of(descriptor_, path_);
    return {static_cast<int64_t>(status.st_ino), status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

size_t File::read_at(uint64_t offset, std::span<char> buffer) const {
    return checked(::pread(descriptor_, buffer.data(), buffer.size(), static_cast<off_t>(offset)), "read", path_);
}

void File::append(std::string_view bytes) const {
    while (!bytes.empty())
        bytes.remove_prefix(checked(::write(descriptor_, bytes.data(), bytes.size()), "write to", path_));
}

std::string File::read() const {
    std::string text(size(), '\0');
    text.resize(read_at(0, text));
    return text;
}

void File::write_at(uint64_t offset, std::string_view bytes) const {
    for (size_t done = 0; done < bytes.size();) {
        done +=
            checked(::pwrite(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done)),
                    "write to", path_);
    }
}

void File::sync() const {
    checked(::fsync(descriptor_), "write to", path_);
}

void File::link_as(const std::string& path, const std::string& spare) const {
    const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
    const auto link = [&](const std::string& name) {
        return ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW);
    };
    if (link(path) == 0) return;
    if (errno != EEXIST) fail("create", path);
    ::unlink(spare.c_str());
    checked(link(spare), "create", spare);
    checked(::rename(spare.c_str(), path.c_str()), "replace", path);
}

void File::lock() const {
    checked(TEMP_FAILURE_RETRY(::flock(descriptor_, LOCK_EX)), "lock", path_);
}

bool File::try_lock_bytes(Range range) const {
    const struct flock lock = byte_lock(range);
    if (::fcntl(descriptor_, F_OFD_SETLK, &lock) == 0) return true;
    if (errno != EAGAIN) fail("lock", path_);
    return false;
}

std::optional<Range> File::find_locked_bytes(Range range) const {
    struct flock lock = byte_lock(range);
    checked(::fcntl(descriptor_, F_OFD_GETLK, &lock), "read the locks of", path_);
    if (lock.l_type == F_UNLCK) return std::nullopt;
    const auto begin = static_cast<Position>(lock.l_start);
    return Range{begin, lock.l_len == 0 ? no_end : begin + static_cast<Position>(lock.l_len)};
}

std::map<std::string, Entry> list(const std::string& folder) {
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(folder.c_str()), ::closedir);
    if (!stream && errno == ENOENT) return {};
    if (!stream) fail("list", folder);
    std::map<std::string, Entry> entries;
    for (;;) {
        errno = 0;
        const dirent* entry = ::readdir(stream.get());  // NOLINT(concurrency-mt-unsafe): the stream is ours alone
        if (entry == nullptr) break;
        const std::string name = entry->d_name;
        if (name == "." || name == "..") continue;
        const bool is_folder = entry->d_type == DT_UNKNOWN
                                   ? std::filesystem::is_directory(std::filesystem::path(folder) / name)
                                   : entry->d_type == DT_DIR;
        entries.emplace(name, Entry{entry->d_ino, is_folder});
    }
    if (errno != 0) fail("list", folder);
    return entries;
}

std::string join(std::string_view folder, std::string_view name) {
    return fmt::format("{}/{}", folder, name);
}

std::optional<Status> status(const std::string& path) {
    return extended_status(path, AT_SYMLINK_NOFOLLOW).transform([](const struct statx& found) {
        return Status{found.stx_ino,           S_ISDIR(found.stx_mode),
                      S_ISLNK(found.stx_mode), (found.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0,
                      found.stx_size,          found.stx_mtime.tv_nsec};
    });
}

void try_set_modified_nanoseconds(const std::string& path, uint32_t nanoseconds) {
    const std::array<timespec, 2> accessed_and_modified{{{0, UTIME_OMIT}, {::time(nullptr), nanoseconds}}};
    ::utimensat(AT_FDCWD, path.c_str(), accessed_and_modified.data(), 0);
}

bool may_write(const std::string& path) {
    return ::access(path.c_str(), W_OK) == 0;
}

bool on_same_mount(const std::string& first, const std::string& second) {
    const auto mount_of = [](const std::string& path) {
        return extended_status(path, 0).transform([](const struct statx& found) {
            return std::array<uint64_t, 3>{found.stx_dev_major, found.stx_dev_minor, found.stx_mnt_id};
        });
    };
    return mount_of(first) == mount_of(second);
}

Attributes attributes(const std::string& path) {
    struct stat status{};
    checked(::stat(path.c_str(), &status), "read", path);
    Attributes found{status.st_mode & ALLPERMS, status.st_uid, status.st_gid};
    const std::string names =
        extended_attribute([&](char* bytes, size_t size) { return ::listxattr(path.c_str(), bytes, size); });
    for (const auto part : std::views::split(names, '\0')) {
        const std::string name(part.begin(), part.end());
        if (name.empty()) continue;
        found.extended[name] = extended_attribute(
            [&](char* bytes, size_t size) { return ::getxattr(path.c_str(), name.c_str(), bytes, size); });
    }
    return found;
}

void set_attributes(const std::string& path, const Attributes& wanted) {
    const Attributes present = attributes(path);
    if (present == wanted) return;
    // Apart, as a user may change the group where only root may change the owner.
    checked_unless_forbidden(::chown(path.c_str(), static_cast<uid_t>(-1), wanted.group), path);
    checked_unless_forbidden(::chown(path.c_str(), wanted.owner, static_cast<gid_t>(-1)), path);
    for (const std::string& name : present.extended | std::views::keys) {
        if (!wanted.extended.contains(name)) checked_unless_forbidden(::removexattr(path.c_str(), name.c_str()), path);
    }
    for (const auto& [name, value] : wanted.extended)
        checked_unless_forbidden(::setxattr(path.c_str(), name.c_str(), value.data(), value.size(), 0), path);
    checked_unless_forbidden(::chmod(path.c_str(), wanted.mode), path);
}

void make_folders(const std::string& path) {
    std::error_code error;
    std::filesystem::create_directories(path, error);
    if (error) fail("create", path, error.value());
}

void sync_with_parents(const std::string& folder) {
    for (auto path = std::filesystem::canonical(folder);; path = path.parent_path()) {
        File::open(path).sync();
        if (::access(path.parent_path().c_str(), R_OK | W_OK) != 0 || !path.has_relative_path()) return;
    }
}

TreeRemover::~TreeRemover() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

void remove(const std::string& path) {
    if (::remove(path.c_str()) != 0 && errno != ENOENT) fail("remove", path);
}

void hard_link(const std::string& existing, const std::string& added) {
    checked(::link(existing.c_str(), added.c_str()), "make a hard link to", existing);
}

bool link_if_exists(const std::string& existing, const std::string& added) {
    if (::link(existing.c_str(), added.c_str()) == 0) return true;
    if (errno != ENOENT) fail("make a hard link to", existing);
    return false;
}

bool try_hard_link(const std::string& existing, const std::string& added) {
    return ::link(existing.c_str(), added.c_str()) == 0;
}

void move(const std::string& from, const std::string& to) {
    checked(::rename(from.c_str(), to.c_str()), "move", from);
}

bool move_if_free(const std::string& from, const std::string& to) {
    if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
    if (errno != EEXIST) fail("move", from);
    return false;
}

void exchange(const std::string& first, const std::string& second) {
    checked(::renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), RENAME_EXCHANGE), "swap in a new", second);
}

}  // namespace chainkeep::os
