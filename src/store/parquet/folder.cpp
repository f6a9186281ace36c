#include "store/parquet/folder.hpp"

#include <filesystem>
#include <random>

#include <fmt/format.h>

#include "store/store.hpp"

namespace chainkeep {
namespace {

constexpr std::string_view unfinished_stamp = "----------------";

std::string new_stamp() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace

Folder::Folder(const std::string& root, Layer layer)
    : layer_(layer),
      root_(root),
      live_(fmt::format("{}/{}", root, name_of(layer))),
      private_(fmt::format("{}/.chainkeep/{}", root, name_of(layer))),
      stamp_path_(private_ + "/stamp"),
      twin_(live_, private_) {}

void Folder::check_file_system(const Tables& tables) {
    {
        const Lock lock(*this, /*exclusive=*/false);
        for (const Table* table : tables) twin_.add_table(table->name);
        twin_.check_folders();
    }
    std::filesystem::path existing = std::filesystem::absolute(private_);
    while (!std::filesystem::exists(existing)) existing = existing.parent_path();
    for (const std::string& folder : {live_, root_}) {
        if (!os::status(folder)) continue;
        if (os::on_same_mount(folder, existing)) break;
        throw Error("{} and {} must be on one file system, as each commit swaps folders between them", folder,
                    existing.string());
    }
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

void Folder::prepare(const Tables& tables) {
    check_file_system(tables);
    os::make_folders(root_);
    os::make_folders(live_);
    os::make_folders(std::filesystem::path(spare_name_in(private_)).parent_path());
    // A process may have died before it synced these names, or its last swap.
    os::sync_with_parents(root_);
}

/// They replace each file by way of this name, and cannot remove a folder that has it.
void Folder::lock_out_format_1() const {
    const std::string old_spare = private_ + "/spare";
    if (const auto left = os::status(old_spare); left && !left->is_folder) os::remove(old_spare);
    os::make_folders(old_spare);
    os::File::open(private_).sync();
}

const Folder::Index& Folder::index(const std::string& table) {
    if (const auto known = indexes_.find(table); known != indexes_.end()) return known->second;
    Index listed;
    for (const auto& [name, entry] : os::list(fmt::format("{}/{}", live_, table))) {
        const auto range = range_of_file(name);
        if (range && range->empty()) {
            listed.has_base = true;
        } else if (range) {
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

Folder::Lock::Lock(Folder& folder, bool exclusive)
    : folder_(folder), threads_(folder.mutex_), processes_(os::File::open_if_exists(folder.root_)) {
    if (processes_) processes_->lock(exclusive);
    std::string stamp = os::File::open_if_exists(folder.stamp_path_).transform(&os::File::read).value_or("");
    if (stamp.empty()) stamp = unfinished_stamp;
    if (stamp == unfinished_stamp) folder.twin_.distrust();
    if (stamp == unfinished_stamp || stamp != folder.stamp_) {
        folder.indexes_.clear();
        folder.twin_.forget_backlogs();
    }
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
    return os::File::open(fmt::format("{}/{}/{}", folder_.live_, file.table, file_name(file.range)));
}

void Folder::Lock::publish(const Delta& delta) const {
    Folder& folder = folder_;
    const os::File stamp = os::File::create(folder.stamp_path_);
    stamp.overwrite(unfinished_stamp);
    folder.twin_.publish(delta, *processes_);
    folder.update_index(delta);
    folder.stamp_ = new_stamp();
    stamp.overwrite(folder.stamp_);
}

void Folder::Lock::tidy() const {
    if (folder_.stamp_ == unfinished_stamp && os::status(folder_.stamp_path_)) publish({});
    folder_.twin_.remove_unused_copies();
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
