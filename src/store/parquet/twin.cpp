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
    std::map<std::string, const os::File*> added;
    /// Those that no added file replaces.
    std::set<std::string> removed;
    /// Both together.
    std::set<std::string> names;

    /// These are set if the live folder has the table already.
    std::optional<os::Attributes> attributes;
    std::optional<Handover> handover;
};

Twin::Twin(const std::string& live, const std::string& working)
    : live_(live),
      path_(working + "/twin"),
      spare_(spare_name_in(working)),
      retired_(retired_in(working), live, spare_) {}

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
    for (const auto& [file, content] : delta.added) {
        changes[file.table].added[file_name(file.range)] = &content;
        changes[file.table].names.insert(file_name(file.range));
    }
    for (const FileId& file : delta.removed) {
        if (!delta.added.contains(file)) changes[file.table].removed.insert(file_name(file.range));
        changes[file.table].names.insert(file_name(file.range));
    }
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
    if (present.ours == wanted.ours) return seal(twin);
    retired_.forget_backlogs();
    if (!std::ranges::includes(wanted.ours | std::views::keys, present.ours | std::views::keys))
        return retired_.replace(table, twin, std::nullopt);
    link_missing(live, wanted, twin, present, spare_);
    seal(twin);
}

void Twin::add_files(const std::string& table, const TableChange& change) const {
    for (const auto& [name, content] : change.added) content->link_as(join(join(path_, table), name), spare_);
}

void Twin::before_swap(const std::string& table, TableChange& change) {
    const std::string live = join(live_, table);
    const std::string twin = join(path_, table);
    const bool is_twin_sealed = is_sealed(twin);
    if (!is_twin_sealed) os::make_folders(twin);
    if (!os::status(live)) return add_files(table, change);

    change.attributes = copy_attributes(live, twin);
    if (!is_trusted_ || !is_twin_sealed || !is_sealed(live)) level(table);
    if (!change.removed.empty()) retired_.replace(table, twin, change.names);
    add_files(table, change);
    for (const std::string& name : change.removed) os::remove(join(twin, name));
    if (!change.names.empty()) seal(twin);
    if (!is_sealed(live)) change.handover.emplace(live, twin, TableListing(live).users);
}

void Twin::after_swap(const std::string& table, const TableChange& change) {
    const std::string live = join(live_, table);
    const std::string twin = join(path_, table);
    if (change.attributes) {
        copy_late_attributes(live, twin, *change.attributes);
    } else {
        os::make_folders(twin);
    }
    if (change.handover) change.handover->finish();
    if (!is_sealed(twin)) {
        give_back_users_files(twin, live);
        seal(twin);
    }
    if (change.names.empty()) return;
    retired_.note(table, change.names);
    if (!change.removed.empty()) return retired_.replace(table, twin, change.names);
    add_files(table, change);
    seal(twin);
}

void Twin::publish(const Delta& delta, const os::File& parent) {
    if (!is_trusted_) {
        // The last swap may not be durable, and a power loss that undid it would make the twin live again.
        parent.sync();
        os::make_folders(path_);
    }
    const os::Attributes attributes = copy_attributes(live_, path_);
    Changes changes = changes_of(delta);
    const std::vector<std::string> users_entries = gather_users_entries(changes);
    for (auto& [table, change] : changes) before_swap(table, change);
    const Handover handover(live_, path_, users_entries);
    // A folder that did not change costs next to nothing here.
    for (const std::string& table : changes | std::views::keys) os::File::open(join(path_, table)).sync();
    os::File::open(path_).sync();

    os::exchange(path_, live_);
    handover.move_folders();
    for (const TableChange& change : changes | std::views::values) {
        if (change.handover) change.handover->move_folders();
    }
    parent.sync();

    copy_late_attributes(live_, path_, attributes);
    handover.finish();
    gather_users_entries(changes);
    for (const auto& [table, change] : changes) after_swap(table, change);
    retired_.remove_unused(1);
    is_trusted_ = true;
}

std::string spare_name_in(const std::string& working) {
    return retired_in(working) + "/spare";
}

}  // namespace chainkeep
