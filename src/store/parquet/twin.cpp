#include "store/parquet/twin.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"

namespace chainkeep {
namespace {

using os::join;

std::string retired_in(const std::string& working) {
    return working + "/retired";
}

void check_swappable(const std::string& folder) {
    const auto status = os::status(folder);
    if (!status || (status->is_folder && !status->is_mount_point)) return;
    const std::string_view kind = status->is_link ? "a symbolic link" : status->is_folder ? "a mount point" : "a file";
    throw Error(
        "{} is {}, and must be a plain folder, as each commit swaps it for another; to use another disk, link or mount "
        "the whole store",
        folder, kind);
}

/// Before a swap: gives the twin the owner, mode and ACLs of the live folder, and tells what they are.
os::Attributes copy_attributes(const std::string& live, const std::string& twin) {
    os::Attributes attributes = os::attributes(live);
    os::set_attributes(twin, attributes);
    return attributes;
}

/// After it: a user may have changed them in between.
void copy_late_attributes(const std::string& live, const std::string& twin, const os::Attributes& copied) {
    if (const os::Attributes now = os::attributes(twin); now != copied) os::set_attributes(live, now);
}

}  // namespace

struct Twin::TableChange {
    std::map<std::string, const StagedFile*> added;
    /// Those that no added file replaces.
    std::set<std::string> removed;
    bool is_touched = false;

    /// The live folder's version, if its journal knows that, and the version that it is to have.
    std::optional<Version> before;
    Version after{};
    std::optional<FileList::Update> update;
    /// The twin's folder has changed since it was synced, and whether it then holds only our files.
    bool is_dirty = false;
    bool may_seal = true;
    /// The removed files that are worth freeing at once.
    std::vector<std::string> bulky;

    /// These are set if the live folder has the table already.
    std::optional<os::Attributes> attributes;
    std::optional<Handover> handover;
};

Twin::Twin(const std::string& live, const std::string& working, FileLists& lists)
    : live_(live),
      path_(working + "/twin"),
      spare_(spare_name_in(working)),
      announced_(working + "/tables"),
      lists_(lists),
      retired_(retired_in(working), live, spare_, lists) {}

void Twin::announce_table(const std::string& name) const {
    os::make_folders(join(announced_, name));
    os::sync_with_parents(join(announced_, name));
}

bool Twin::is_level() {
    const Changes tables = changes_of({});
    const auto is_sealed_alike = [&](const std::string& table) {
        const auto version = lists_.of(table).known_version();
        return version && version == version_of(join(path_, table));
    };
    return os::list(path_).size() == tables.size() && std::ranges::all_of(tables | std::views::keys, is_sealed_alike);
}

void Twin::check_folders() const {
    for (const std::string& layer : {live_, path_}) {
        check_swappable(layer);
        for (const std::string& name : os::list(layer) | std::views::keys) {
            const auto status = os::status(join(layer, name));
            if (table_names_.contains(name) || (status && status->is_mount_point)) check_swappable(join(layer, name));
        }
    }
}

Twin::Changes Twin::changes_of(const Delta& delta) const {
    Changes changes;
    for (const auto& [name, entry] : os::list(live_)) {
        // The second kind is a table that only another process knows.
        if (!table_names_.contains(name) && !(entry.is_folder && os::status(join(join(path_, name), file_name({})))))
            continue;
        if (!entry.is_folder) check_swappable(join(live_, name));
        changes.try_emplace(name);
    }
    for (const auto& [file, added] : delta.added) {
        changes[file.table].added[file_name(file.range)] = &added.content;
        changes[file.table].is_touched = true;
    }
    for (const FileId& file : delta.removed) {
        if (!delta.added.contains(file)) changes[file.table].removed.insert(file_name(file.range));
        changes[file.table].is_touched = true;
    }
    for (const FileId& file : delta.promoted | std::views::keys) changes[file.table].is_touched = true;
    return changes;
}

std::vector<std::string> Twin::gather_users_entries(const Changes& tables) const {
    for (const auto& [name, entry] : os::list(path_)) {
        const std::string visible = join(live_, name);
        if (!entry.is_folder || (!tables.contains(name) && !table_names_.contains(name))) {
            give_back(join(path_, name), visible);
        } else if (!os::status(visible)) {
            remove_copy(join(path_, name), visible);
        }
    }
    std::vector<std::string> names = os::list(live_) | std::views::keys | std::ranges::to<std::vector>();
    std::erase_if(names, [&](const std::string& name) { return tables.contains(name); });
    return names;
}

void Twin::level(const std::string& table) {
    const std::string live = join(live_, table);
    const std::string twin = join(path_, table);
    const TableListing present = give_back_users_files(twin, live);
    const TableListing wanted(live);
    if (std::ranges::includes(wanted.ours | std::views::keys, present.ours | std::views::keys)) {
        link_missing(live, wanted, twin, present, spare_);
    } else {
        retired_.replace(table, twin, std::nullopt);
    }
}

void Twin::add_files(const std::string& table, const TableChange& change) const {
    for (const auto& [name, content] : change.added) link_over(content->path(), join(join(path_, table), name), spare_);
}

void Twin::before_swap(const std::string& table, TableChange& change, const Delta& delta) {
    constexpr uint64_t bulky_bytes = 256 << 10;
    const std::string live = join(live_, table);
    const std::string twin = join(path_, table);
    change.before = lists_.of(table).known_version();
    const bool was_level = change.before && change.before == version_of(twin);
    change.is_dirty = change.is_touched || !was_level;
    change.after = change.is_touched || !change.before ? new_version() : *change.before;
    if (change.after != change.before) change.update = lists_.of(table).prepare(table, delta, change.after);

    if (!was_level) os::make_folders(twin);
    if (!change.before && !os::status(live)) return add_files(table, change);
    change.attributes = copy_attributes(live, twin);
    if (!was_level) level(table);
    if (!change.removed.empty()) retired_.replace(table, twin, was_level ? change.before : std::nullopt);
    add_files(table, change);
    for (const std::string& name : change.removed) {
        if (os::status(join(twin, name)).value_or(os::Status()).size >= bulky_bytes) change.bulky.push_back(name);
        os::remove(join(twin, name));
    }
    if (const auto users = change.before ? std::vector<std::string>() : TableListing(live).users; !users.empty()) {
        change.handover.emplace(live, twin, users);
        change.may_seal = false;
    }
}

void Twin::after_swap(const std::string& table, TableChange& change) {
    const std::string live = join(live_, table);
    const std::string twin = join(path_, table);
    if (change.attributes) {
        copy_late_attributes(live, twin, *change.attributes);
    } else {
        os::make_folders(twin);
    }
    if (change.handover) change.handover->finish();
    const bool is_intact = change.before && change.before == version_of(twin);
    if (!is_intact) give_back_users_files(twin, live);
    change.is_dirty = change.is_touched || !is_intact;
    change.may_seal = true;
    if (change.removed.empty()) return add_files(table, change);
    retired_.replace(table, twin, is_intact ? change.before : std::nullopt);
    retired_.hollow_out(table, change.bulky);
}

/// All folders have changed before the first is synced, so that a journalling file system writes them together.
void Twin::sync_and_seal(const Changes& changes) const {
    for (const auto& [table, change] : changes) {
        if (!change.is_dirty) continue;
        os::File::open(join(path_, table)).sync();
        if (change.may_seal) seal(join(path_, table), change.after);
    }
}

void Twin::publish(const Delta& delta, const os::File& parent) {
    // Another process may have died before it synced its swap, and a power loss would then make the twin live again.
    parent.sync();
    os::make_folders(path_);
    table_names_.insert_range(os::list(announced_) | std::views::keys);
    const os::Attributes attributes = copy_attributes(live_, path_);
    Changes changes = changes_of(delta);
    const std::vector<std::string> users_entries = gather_users_entries(changes);
    for (auto& [table, change] : changes) before_swap(table, change, delta);
    const Handover handover(live_, path_, users_entries);
    sync_and_seal(changes);
    os::File::open(path_).sync();

    os::exchange(path_, live_);
    handover.move_folders();
    for (const auto& [table, change] : changes) {
        if (change.handover) change.handover->move_folders();
        if (change.update) lists_.of(table).write(*change.update);
    }
    parent.sync();

    copy_late_attributes(live_, path_, attributes);
    handover.finish();
    gather_users_entries(changes);
    for (auto& [table, change] : changes) after_swap(table, change);
    sync_and_seal(changes);
    retired_.remove_unused(1);
    retired_.renew_one();
}

std::string spare_name_in(const std::string& working) {
    return retired_in(working) + "/spare";
}

}  // namespace chainkeep
