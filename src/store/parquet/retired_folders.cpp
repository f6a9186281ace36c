#include "store/parquet/retired_folders.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <ranges>
#include <utility>

#include <fmt/format.h>

namespace chainkeep {
namespace {

using os::join;

/// The longest that a reader may take to list one folder.
constexpr double rest_seconds = 60;
constexpr double unused_seconds = 900;
/// A table of this many files keeps enough copies for two commits that remove files within one rest.
constexpr size_t large_table_files = 256;
constexpr size_t copies_a_commit = 2;
constexpr size_t copies_kept = 2 * copies_a_commit;

/// By the wall clock, as other processes must be able to read the time.
int64_t now_microseconds() {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

/// Takes the number after the last dot off a name.
int64_t take_number(std::string_view& name) {
    const size_t dot = name.rfind('.');
    int64_t number = 0;
    std::from_chars(name.data() + dot + 1, name.data() + name.size(), number);
    name = name.substr(0, dot);
    return number;
}

}  // namespace

std::optional<Version> RetiredFolders::Copy::version() const {
    return version_of(path) == named_version ? std::optional(named_version) : std::nullopt;
}

std::vector<RetiredFolders::Copy> RetiredFolders::copies() const {
    std::vector<Copy> found;
    for (const auto& [name, entry] : os::list(path_)) {
        if (!entry.is_folder || std::ranges::count(name, '.') != 2) continue;
        std::string_view table = name;
        const double seconds = static_cast<double>(now_microseconds() - take_number(table)) / 1e6;
        const auto version = static_cast<Version>(take_number(table));
        found.push_back({join(path_, name), std::string(table), version, seconds});
    }
    std::ranges::sort(found, {}, &Copy::seconds_retired);
    return found;
}

std::vector<RetiredFolders::Copy> RetiredFolders::unused(Unused which) const {
    std::map<std::string, size_t> seen;
    std::vector<Copy> found;
    for (Copy& copy : copies()) {
        const size_t place = seen[copy.table]++;
        if (copy.seconds_retired < unused_seconds) continue;
        const bool is_kept = place < copies_kept && lists_.of(copy.table).count() >= large_table_files;
        if (is_kept == (which == Unused::kept)) found.push_back(std::move(copy));
    }
    return found;
}

std::string RetiredFolders::new_path(const std::string& table, std::optional<Version> version,
                                     double seconds_ago) const {
    return fmt::format("{}/{}.{}.{}", path_, table, std::to_underlying(version.value_or(Version{})),
                       now_microseconds() - static_cast<int64_t>(seconds_ago * 1e6));
}

void RetiredFolders::bring_up_to_date(const std::string& table, const std::string& copy,
                                      std::optional<Version> version) {
    const std::string original = join(live_, table);
    os::set_attributes(copy, os::attributes(original));
    if (!version) give_back_users_files(copy, original);
    catch_up(original, copy, lists_.of(table).backlog_since(version));
}

void RetiredFolders::replace(const std::string& table, const std::string& folder, std::optional<Version> version) {
    // The last that has rested lags least, and any surplus then goes unused.
    const std::vector<Copy> all = copies();
    const auto rested = std::ranges::find_if(
        all, [&](const Copy& copy) { return copy.table == table && copy.seconds_retired >= rest_seconds; });
    const std::string next = rested != all.end() ? rested->path : new_path(table, std::nullopt);
    os::make_folders(next);
    bring_up_to_date(table, next, rested != all.end() ? rested->version() : std::nullopt);

    const std::string retired = new_path(table, version);
    os::move(next, retired);
    os::exchange(retired, folder);
    // Some file systems count a move as a change to the folder.
    if (version) seal(retired, *version);
}

void RetiredFolders::hollow_out(const Copy& copy, const std::vector<std::string>& names) const {
    const auto version = copy.version();
    for (const std::string& name : names) {
        if (os::status(join(copy.path, name)).value_or(os::Status()).size == 0) continue;
        os::remove(spare_);
        os::File::create(spare_);
        os::move(spare_, join(copy.path, name));
    }
    if (version) seal(copy.path, *version);
}

void RetiredFolders::hollow_out(const std::string& table, const std::vector<std::string>& names) {
    for (const Copy& copy : names.empty() ? std::vector<Copy>() : copies()) {
        if (copy.table == table) hollow_out(copy, names);
    }
}

void RetiredFolders::hollow_out_all() {
    std::map<std::string, TableListing> live;
    for (const Copy& copy : copies()) {
        const auto& needed = live.try_emplace(copy.table, join(live_, copy.table)).first->second.ours;
        std::vector<std::string> stale;
        for (const auto& [name, inode] : TableListing(copy.path).ours) {
            if (const auto found = needed.find(name); found == needed.end() || found->second != inode)
                stale.push_back(name);
        }
        if (!stale.empty()) hollow_out(copy, stale);
    }
}

size_t RetiredFolders::lacking(const std::string& table) const {
    if (lists_.of(table).count() < large_table_files) return 0;
    const auto is_ready = [&](const Copy& copy) { return copy.table == table && copy.seconds_retired >= rest_seconds; };
    return back_from(copies_a_commit, std::ranges::count_if(copies(), is_ready));
}

void RetiredFolders::adopt(const std::string& table, const std::string& copy, std::optional<Version> version) {
    const std::string rested = new_path(table, version, rest_seconds);
    os::move(copy, rested);
    if (version) seal(rested, *version);
}

void RetiredFolders::remove_unused(size_t most) {
    for (const Copy& copy : unused(Unused::surplus) | std::views::take(most))
        remove_copy(copy.path, join(live_, copy.table));
}

void RetiredFolders::renew_one() {
    for (const Copy& copy : unused(Unused::kept) | std::views::reverse | std::views::take(1)) {
        bring_up_to_date(copy.table, copy.path, copy.version());
        os::File::open(copy.path).sync();
        adopt(copy.table, copy.path, lists_.of(copy.table).known_version());
    }
}

}  // namespace chainkeep
