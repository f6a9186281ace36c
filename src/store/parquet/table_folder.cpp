#include "store/parquet/table_folder.hpp"

#include "store/parquet/user_files.hpp"

namespace chainkeep {
namespace {

constexpr uint32_t sealed_nanoseconds = 1;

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

void seal(const std::string& folder) {
    os::try_set_modified_nanoseconds(folder, sealed_nanoseconds);
}

bool is_sealed(const std::string& folder) {
    const auto status = os::status(folder);
    return status && status->modified_nanoseconds == sealed_nanoseconds;
}

TableListing give_back_users_files(const std::string& hidden, const std::string& visible) {
    TableListing listing(hidden);
    if (!listing.users.empty()) os::make_folders(visible);
    for (const std::string& name : std::exchange(listing.users, {}))
        give_back(os::join(hidden, name), os::join(visible, name));
    return listing;
}

void link_missing(const std::string& original, const TableListing& wanted, const std::string& copy,
                  const TableListing& present, const std::string& spare) {
    for (const auto& [name, inode] : wanted.ours) {
        const auto found = present.ours.find(name);
        if (found == present.ours.end()) {
            os::hard_link(os::join(original, name), os::join(copy, name));
        } else if (found->second != inode) {
            os::remove(spare);
            os::hard_link(os::join(original, name), spare);
            os::move(spare, os::join(copy, name));
        }
    }
}

void remove_copy(const std::string& copy, const std::string& live) {
    for (const auto& [name, inode] : give_back_users_files(copy, live).ours) os::remove(os::join(copy, name));
    os::remove(copy);
}

}  // namespace chainkeep
