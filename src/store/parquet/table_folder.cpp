#include "store/parquet/table_folder.hpp"

#include "store/lease.hpp"
#include "store/parquet/user_files.hpp"

namespace chainkeep {
namespace {

/// A time has this many values below a second.
constexpr uint64_t versions = 1'000'000'000;

}  // namespace

TableListing::TableListing(const std::string& folder) {
    for (const auto& [name, entry] : os::list(folder)) {
        if (!entry.is_folder && range_of_file(name)) {
            ours.emplace_hint(ours.end(), name, entry.inode);
        } else {
            users.push_back(name);
        }
    }
}

Version new_version() {
    return static_cast<Version>(1 + random_id() % (versions - 1));
}

void seal(const std::string& folder, Version version) {
    const uint64_t inode = os::status(folder).value().inode;
    os::try_set_modified_nanoseconds(
        folder, static_cast<uint32_t>((std::to_underlying(version) + inode % versions) % versions));
}

std::optional<Version> version_of(const std::string& folder) {
    return os::status(folder).transform([](const os::Status& status) {
        return static_cast<Version>((status.modified_nanoseconds + versions - status.inode % versions) % versions);
    });
}

TableListing give_back_users_files(const std::string& hidden, const std::string& visible) {
    TableListing listing(hidden);
    if (!listing.users.empty()) os::make_folders(visible);
    for (const std::string& name : std::exchange(listing.users, {}))
        give_back(os::join(hidden, name), os::join(visible, name));
    return listing;
}

void link_over(const std::string& existing, const std::string& path, const std::string& spare) {
    if (!os::status(path)) return os::hard_link(existing, path);
    os::remove(spare);
    os::hard_link(existing, spare);
    os::move(spare, path);
}

void link_missing(const std::string& original, const TableListing& wanted, const std::string& copy,
                  const TableListing& present, const std::string& spare) {
    for (const auto& [name, inode] : wanted.ours) {
        const auto found = present.ours.find(name);
        if (found == present.ours.end() || found->second != inode)
            link_over(os::join(original, name), os::join(copy, name), spare);
    }
}

void catch_up(const std::string& original, const std::string& copy, const Backlog& backlog) {
    const auto link = [&](const std::string& name) {
        os::link_if_exists(os::join(original, name), os::join(copy, name));
    };
    if (backlog) {
        for (const std::string& name : *backlog) {
            os::remove(os::join(copy, name));
            link(name);
        }
        return;
    }
    TableListing lacking(original);
    for (const auto& [name, inode] : TableListing(copy).ours) {
        const auto wanted = lacking.ours.find(name);
        if (wanted != lacking.ours.end() && wanted->second == inode) {
            lacking.ours.erase(wanted);
        } else {
            os::remove(os::join(copy, name));
        }
    }
    std::ranges::for_each(lacking.ours | std::views::keys, link);
}

void remove_copy(const std::string& copy, const std::string& live) {
    for (const auto& [name, inode] : give_back_users_files(copy, live).ours) os::remove(os::join(copy, name));
    os::remove(copy);
}

}  // namespace chainkeep
