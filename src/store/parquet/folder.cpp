#include "store/parquet/folder.hpp"

#include <charconv>
#include <filesystem>
#include <random>

#include <fmt/format.h>

#include "store/store.hpp"

namespace chainkeep {
namespace {

constexpr std::string_view base_name = "base.parquet";
constexpr std::string_view unfinished_stamp = "----------------";

std::string name_of(Range range) {
    return range.empty() ? std::string(base_name) : fmt::format("{:012}-{:012}.parquet", range.begin, range.end - 1);
}

std::optional<Range> range_of(std::string_view name) {
    Range range;
    const char* dash = std::from_chars(name.begin(), name.end(), range.begin).ptr;
    if (dash != name.end()) std::from_chars(dash + 1, name.end(), range.end);
    ++range.end;
    return name_of(range) == name ? std::optional(range) : std::nullopt;
}

std::string path_in(const std::string& folder, const FileId& file) {
    return fmt::format("{}/{}/{}", folder, file.table, name_of(file.range));
}

std::string new_stamp() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

/// Makes `copy` hold hard links to exactly what `original` holds.
void mirror(const std::string& original, const std::string& copy) {
    os::make_folders(copy);
    const auto wanted = os::list(original);
    auto present = os::list(copy);
    std::erase_if(present, [&](const auto& named) {
        const auto& [name, entry] = named;
        const auto match = wanted.find(name);
        if (match != wanted.end() && (entry.is_folder ? match->second.is_folder : match->second.inode == entry.inode))
            return false;
        os::remove_all(fmt::format("{}/{}", copy, name));
        return true;
    });
    for (const auto& [name, entry] : wanted) {
        const std::string from = fmt::format("{}/{}", original, name);
        const std::string to = fmt::format("{}/{}", copy, name);
        if (entry.is_folder) {
            mirror(from, to);
        } else if (!present.contains(name)) {
            os::hard_link(from, to);
        }
    }
}

/// A folder that did not change costs next to nothing here.
void sync_folders(const std::string& parent) {
    for (const auto& [name, entry] : os::list(parent)) {
        if (entry.is_folder) os::File::open(fmt::format("{}/{}", parent, name)).sync();
    }
    os::File::open(parent).sync();
}

}  // namespace

Folder::Folder(const std::string& root, std::string_view layer)
    : root_(root),
      live_(fmt::format("{}/{}", root, layer)),
      private_(fmt::format("{}/.chainkeep/{}", root, layer)),
      twin_(private_ + "/twin"),
      stamp_path_(private_ + "/stamp") {}

void Folder::check_file_system() const {
    std::filesystem::path existing = std::filesystem::absolute(private_);
    while (!std::filesystem::exists(existing)) existing = existing.parent_path();
    const std::string trial = existing / (".chainkeep-trial-" + new_stamp());
    os::make_folders(trial + "/one");
    const std::unique_ptr<const std::string, void (*)(const std::string*)> cleanup(&trial, [](const std::string* path) {
        std::error_code ignored;
        std::filesystem::remove_all(*path, ignored);
    });
    os::make_folders(trial + "/other");
    try {
        os::File::unnamed(trial).link_as(trial + "/one/file", trial + "/spare");
        os::hard_link(trial + "/one/file", trial + "/other/file");
        os::exchange(trial + "/one", trial + "/other");
    } catch (const Error& error) {
        throw Error(
            "a Parquet store needs a file system with O_TMPFILE, hard links and RENAME_EXCHANGE, such as ext4, XFS or "
            "Btrfs, and that of {} fails: {}",
            root_, error.what());
    }
}

void Folder::prepare() const {
    check_file_system();
    os::make_folders(root_);
    os::make_folders(live_);
    os::make_folders(private_);
    // A process may have died before it synced these names, or its last swap.
    os::sync_with_parents(root_);
}

const Folder::Index& Folder::index(const std::string& table) {
    if (const auto known = indexes_.find(table); known != indexes_.end()) return known->second;
    Index listed;
    for (const auto& [name, entry] : os::list(fmt::format("{}/{}", live_, table))) {
        if (name == base_name) {
            listed.has_base = true;
        } else if (const auto range = range_of(name)) {
            listed.ends.emplace(range->begin, range->end);
        }
    }
    return indexes_[table] = std::move(listed);
}

void Folder::update_index(const Delta& delta) {
    for (const FileId& file : delta.removed) {
        if (indexes_.contains(file.table)) indexes_[file.table].ends.erase(file.range.begin);
    }
    for (const auto& [file, content] : delta.added) {
        if (!indexes_.contains(file.table)) continue;
        if (file.range.empty()) {
            indexes_[file.table].has_base = true;
        } else {
            indexes_[file.table].ends[file.range.begin] = file.range.end;
        }
    }
}

/// A reader may still be listing the twin, from when it was live. Adding before removing, that reader meets a file
/// that is gone and fails, where the other order would let it miss rows.
void Folder::apply_to_twin(const Delta& delta) const {
    for (const auto& [file, content] : delta.added) {
        os::make_folders(fmt::format("{}/{}", twin_, file.table));
        content.link_as(path_in(twin_, file), private_ + "/spare");
    }
    for (const FileId& file : delta.removed) {
        if (!delta.added.contains(file)) os::remove_all(path_in(twin_, file));
    }
}

Folder::Lock::Lock(Folder& folder, bool exclusive)
    : folder_(folder), threads_(folder.mutex_), processes_(os::File::open_if_exists(folder.root_)) {
    if (processes_) processes_->lock(exclusive);
    std::string stamp = os::File::open_if_exists(folder.stamp_path_).transform(&os::File::read).value_or("");
    if (stamp.empty()) stamp = unfinished_stamp;
    if (stamp == unfinished_stamp || stamp != folder.stamp_) folder.indexes_.clear();
    folder.stamp_ = std::move(stamp);
}

std::vector<FileId> Folder::Lock::files(const std::string& table, Range range, size_t most, bool descending) const {
    if (range.empty()) return {};
    const auto& ends = folder_.index(table).ends;
    auto first = ends.upper_bound(range.begin);
    if (first != ends.begin() && std::prev(first)->second > range.begin) --first;
    auto last = ends.lower_bound(range.end);
    std::vector<FileId> found;
    while (first != last && found.size() < most) {
        const auto [begin, end] = descending ? *--last : *first++;
        found.push_back({table, {begin, end}});
    }
    return found;
}

os::File Folder::Lock::open(const FileId& file) const {
    return os::File::open(path_in(folder_.live_, file));
}

void Folder::Lock::publish(const Delta& delta) const {
    Folder& folder = folder_;
    // A process trusts no stamp from before it started: a power loss, a copy or a user may have changed either folder.
    const bool twin_is_current = folder.twin_checked_ && folder.stamp_ != unfinished_stamp;
    const os::File stamp = os::File::create(folder.stamp_path_);
    stamp.overwrite(unfinished_stamp);
    if (!twin_is_current) {
        // The last swap may not be durable, and a power loss that undid it would make the twin live again.
        processes_->sync();
        mirror(folder.live_, folder.twin_);
    }
    folder.twin_checked_ = true;

    folder.apply_to_twin(delta);
    sync_folders(folder.twin_);
    os::exchange(folder.twin_, folder.live_);
    processes_->sync();
    folder.apply_to_twin(delta);

    folder.update_index(delta);
    folder.stamp_ = new_stamp();
    stamp.overwrite(folder.stamp_);
}

void reading(const FileId& file, const std::function<void()>& read) {
    try {
        read();
    } catch (Unreadable& damage) {
        // A visitor may be reading another file.
        if (damage.table.empty()) std::tie(damage.table, damage.range) = std::tie(file.table, file.range);
        throw;
    }
}

}  // namespace chainkeep
