// An LD_PRELOAD library that stands between chainkeep and the files under one folder. It keeps a journal of every
// change, from which disk.ts works out what a power loss may leave, and it makes one chosen call go wrong.
//
//   DISK_ROOT     the folder, as a real path
//   DISK_JOURNAL  the file to append to: a line of tab-separated fields a change, and after a write its bytes
//   DISK_STRIKE   "EFFECT SWAPS CALL COUNT": after SWAPS exchanges, the COUNTth call of that name (or `any`) has
//                 the effect, which is `crash` or an errno
//   DISK_LASTING  if set, the errno goes on: a full disk refuses what takes room, and a broken one everything
//   DISK_REFUSE   "CALL ERRNO": the file system lacks that call

#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <sstream>
#include <string>
#include <string_view>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

std::string setting(const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): read once, at the first call
    return value == nullptr ? "" : value;
}

std::string path_of(int descriptor) {
    std::error_code gone;
    return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), gone);
}

std::string path_of(int folder, const char* name) {
    return folder == AT_FDCWD || name[0] == '/' ? name : path_of(folder) + "/" + name;
}

struct stat status_of(int folder, const char* name = "") {
    struct stat status{};
    ::fstatat(folder, name, &status, AT_EMPTY_PATH);
    return status;
}

std::string inode_of(int folder, const char* name = "") {
    return std::to_string(status_of(folder, name).st_ino);
}

class Disk {
  public:
    Disk() {
        std::istringstream(setting("DISK_STRIKE")) >> effect_ >> swaps_left_ >> struck_call_ >> calls_left_;
        std::istringstream(setting("DISK_REFUSE")) >> refused_call_ >> refusal_;
        journal_ = ::syscall(SYS_openat, AT_FDCWD, setting("DISK_JOURNAL").c_str(),
                             O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    }

    /// Makes the call, unless it is to go wrong. `change` gives its entry in the journal, if it has one.
    long step(std::string_view call, const std::string& path, auto perform, auto change) {
        if (root_.empty() || (path != root_ && !path.starts_with(root_ + "/"))) return perform();
        // One call at a time, so that the journal has their true order, and a crash falls between two of them.
        const std::scoped_lock lock(mutex_);
        if (const int error = error_for(call, path)) {
            errno = error;
            return -1;
        }
        const long result = perform();
        if (result < 0) return result;
        if (call == "exchange") --swaps_left_;
        note(change(result));
        return result;
    }

  private:
    int error_for(std::string_view call, const std::string& path) {
        if (call == refused_call_) return refusal_;
        const bool takes_room = call == "create" || call == "write" || call == "mkdir" || call == "link";
        if (lasting_error_ != 0) return lasting_error_ != ENOSPC || takes_room ? lasting_error_ : 0;
        if (swaps_left_ > 0 || (struck_call_ != "any" && struck_call_ != call) || --calls_left_ != 0) return 0;

        note("struck\t" + std::string(call) + "\t" + path + "\n");
        if (effect_ == "crash") ::raise(SIGKILL);
        const int error = std::stoi(effect_);
        if (lasts_) lasting_error_ = error;
        return error;
    }

    void note(const std::string& entry) const {
        if (!entry.empty()) ::syscall(SYS_write, journal_, entry.data(), entry.size());
    }

    std::string root_ = setting("DISK_ROOT");
    long journal_ = -1;
    std::mutex mutex_;

    std::string effect_;
    int64_t swaps_left_ = 0;
    std::string struck_call_;
    int64_t calls_left_ = 0;
    bool lasts_ = !setting("DISK_LASTING").empty();
    int lasting_error_ = 0;

    std::string refused_call_;
    int refusal_ = 0;
};

/// Never destroyed, as threads may still make calls while the process exits.
Disk& disk() {
    static Disk& only = *new Disk;
    return only;
}

std::string entry(const std::string& kind, const auto&... fields) {
    return (kind + ... + ("\t" + std::string(fields))) + "\n";
}

std::string no_change(long /*result*/) {
    return "";
}

int open_file(const char* path, int flags, mode_t mode) {
    const auto perform = [&] { return ::syscall(SYS_openat, AT_FDCWD, path, flags, mode); };
    const bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
    if (!is_unnamed && (flags & O_CREAT) == 0) return static_cast<int>(disk().step("open", path, perform, no_change));
    return static_cast<int>(disk().step("create", path, perform, [&](long opened) {
        const std::string inode = inode_of(static_cast<int>(opened));
        return is_unnamed ? entry("unnamed", inode) : entry("create", inode, path);
    }));
}

ssize_t write_file(int descriptor, const void* bytes, auto perform, auto offset_of) {
    return disk().step("write", path_of(descriptor), perform, [&](long written) {
        return entry("write", inode_of(descriptor), std::to_string(offset_of(written)), std::to_string(written))
            .append(static_cast<const char*>(bytes), written);
    });
}

}  // namespace

// These make the system calls themselves, so none of them comes back here.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,modernize-avoid-variadic-functions)
extern "C" {

int open(const char* path, int flags, ...) {
    std::va_list rest;
    va_start(rest, flags);
    const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
    const mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return open_file(path, flags, mode);
}

ssize_t pread(int descriptor, void* bytes, size_t size, off_t offset) {
    return disk().step(
        "read", path_of(descriptor), [&] { return ::syscall(SYS_pread64, descriptor, bytes, size, offset); },
        no_change);
}

ssize_t pread64(int descriptor, void* bytes, size_t size, off64_t offset) {
    return pread(descriptor, bytes, size, offset);
}

ssize_t write(int descriptor, const void* bytes, size_t size) {
    return write_file(
        descriptor, bytes, [&] { return ::syscall(SYS_write, descriptor, bytes, size); },
        [&](long written) { return ::lseek(descriptor, 0, SEEK_CUR) - written; });
}

ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
    return write_file(
        descriptor, bytes, [&] { return ::syscall(SYS_pwrite64, descriptor, bytes, size, offset); },
        [&](long /*written*/) { return offset; });
}

/// Only the journal needs to know: the real disk loses nothing.
int fsync(int descriptor) {
    return static_cast<int>(disk().step(
        "fsync", path_of(descriptor), [] { return 0L; }, [&](long) { return entry("fsync", inode_of(descriptor)); }));
}

int mkdir(const char* path, mode_t mode) noexcept {
    return static_cast<int>(disk().step(
        "mkdir", path, [&] { return ::syscall(SYS_mkdirat, AT_FDCWD, path, mode); },
        [&](long) { return entry("mkdir", inode_of(AT_FDCWD, path), path); }));
}

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) noexcept {
    const std::string path = path_of(to_folder, to);
    return static_cast<int>(disk().step(
        "link", path, [&] { return ::syscall(SYS_linkat, from_folder, from, to_folder, to, flags); },
        [&](long) { return entry("link", inode_of(to_folder, to), path); }));
}

int link(const char* from, const char* to) noexcept {
    return linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int unlinkat(int folder, const char* name, int flags) noexcept {
    const std::string path = path_of(folder, name);
    return static_cast<int>(disk().step(
        "unlink", path, [&] { return ::syscall(SYS_unlinkat, folder, name, flags); },
        [&](long) { return entry("unlink", path); }));
}

int unlink(const char* path) noexcept {
    return unlinkat(AT_FDCWD, path, 0);
}

int remove(const char* path) noexcept {
    return unlinkat(AT_FDCWD, path, S_ISDIR(status_of(AT_FDCWD, path).st_mode) ? AT_REMOVEDIR : 0);
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) noexcept {
    const std::string call = (flags & RENAME_EXCHANGE) != 0 ? "exchange" : "rename";
    const std::string path = path_of(to_folder, to);
    return static_cast<int>(disk().step(
        call, path, [&] { return ::syscall(SYS_renameat2, from_folder, from, to_folder, to, flags); },
        [&](long) { return entry(call, path_of(from_folder, from), path); }));
}

int rename(const char* from, const char* to) noexcept {
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name,modernize-avoid-variadic-functions)
