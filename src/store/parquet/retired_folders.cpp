#include "store/parquet/retired_folders.hpp"

#include <charconv>
#include <chrono>
#include <ranges>

#include <fmt/format.h>

namespace chainkeep {
namespace {

using os::join;

/// The longest that a reader may take to list one folder.
constexpr double rest_seconds = 60;
/// Longer than a follower takes between merges, so that it goes on using the same few copies.
constexpr double unused_seconds = 900;

/// By the wall clock, as other processes must be able to read the time.
int64_t now_microseconds() {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

}  // namespace

std::vector<RetiredFolders::Copy> RetiredFolders::copies() const {
    std::vector<Copy> found;
    for (const auto& [name, entry] : os::list(path_)) {
        const size_t dot = name.rfind('.');
        int64_t retired = 0;
        if (!entry.is_folder || dot == std::string::npos) continue;
        std::from_chars(name.data() + dot + 1, name.data() + name.size(), retired);
        found.push_back(
            {join(path_, name), name.substr(0, dot), static_cast<double>(now_microseconds() - retired) / 1e6});
    }
    return found;
}

std::string RetiredFolders::new_path(const std::string& table) const {
    return fmt::format("{}/{}.{}", path_, table, now_microseconds());
}

void RetiredFolders::catch_up(const std::string& table, const std::string& copy) {
    const std::string original = join(live_, table);
    os::set_attributes(copy, os::attributes(original));
    const auto backlog = backlogs_[table].extract(os::status(copy).value().inode);
    if (backlog && is_sealed(copy)) {
        for (const std::string& name : backlog.mapped()) {
            os::remove(join(copy, name));
            if (os::status(join(original, name))) os::hard_link(join(original, name), join(copy, name));
        }
        return;
    }
    const TableListing present = give_back_users_files(copy, original);
    const TableListing wanted(original);
    link_missing(original, wanted, copy, present, spare_);
    for (const std::string& name : present.ours | std::views::keys) {
        if (!wanted.ours.contains(name)) os::remove(join(copy, name));
    }
}

void RetiredFolders::replace(const std::string& table, const std::string& folder, Backlog backlog) {
    // The last that has rested lags least, and any surplus then goes unused.
    std::string rested;
    for (const Copy& copy : copies()) {
        if (copy.table == table && copy.seconds_retired >= rest_seconds) rested = copy.path;
    }
    if (rested.empty()) os::make_folders(rested = new_path(table));
    catch_up(table, rested);

    const std::string retired = new_path(table);
    const bool was_sealed = is_sealed(folder);
    os::move(rested, retired);
    os::exchange(retired, folder);
    seal(folder);
    // Some file systems count a move as a change to the folder.
    if (was_sealed) seal(retired);
    if (backlog) backlogs_[table][os::status(retired).value().inode] = std::move(*backlog);
}

void RetiredFolders::note(const std::string& table, const std::set<std::string>& names) {
    for (auto& backlog : backlogs_[table] | std::views::values) backlog.insert(names.begin(), names.end());
}

void RetiredFolders::remove_unused(size_t most) {
    const auto is_unused = [](const Copy& copy) { return copy.seconds_retired >= unused_seconds; };
    for (const Copy& copy : copies() | std::views::filter(is_unused)) {
        if (most-- == 0) return;
        backlogs_[copy.table].erase(os::status(copy.path).value().inode);
        remove_copy(copy.path, join(live_, copy.table));
    }
}

}  // namespace chainkeep
