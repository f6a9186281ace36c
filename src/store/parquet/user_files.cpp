#include "store/parquet/user_files.hpp"

#include <ranges>

#include "base/error.hpp"
#include "base/log.hpp"
#include "store/linux.hpp"

namespace chainkeep {

using os::join;

void give_back(const std::string& hidden, const std::string& visible) {
    const auto mine = os::status(hidden);
    if (!mine || os::move_if_free(hidden, visible)) return;
    const auto other = os::status(visible);
    if (other && other->inode == mine->inode) return os::remove(hidden);
    if (other && other->is_folder && mine->is_folder) {
        for (const std::string& name : os::list(hidden) | std::views::keys)
            give_back(join(hidden, name), join(visible, name));
        return os::remove(hidden);
    }
    for (size_t number = 1;; ++number) {
        const std::string beside = fmt::format("{}.recovered-{}", visible, number);
        if (os::move_if_free(hidden, beside))
            return log::warning("there were two versions of {}; the other is now {}", visible, beside);
    }
}

Handover::Handover(std::string live, std::string twin, const std::vector<std::string>& names)
    : live_(std::move(live)), twin_(std::move(twin)) {
    for (const std::string& name : names) {
        const std::string path = join(live_, name);
        const auto status = os::status(path);
        if (!status) continue;
        if (status->is_mount_point || (status->is_folder && !os::may_write(path))) {
            throw Error("each commit has to move {}, and cannot, as it is {}; keep it outside {}", path,
                        status->is_mount_point ? "a mount point" : "not writable", live_);
        }
        // Linux also refuses a link to another user's file.
        if (!status->is_folder && os::try_hard_link(path, join(twin_, name))) {
            linked_[name] = os::status(join(twin_, name)).value_or(*status).inode;
        } else {
            unlinked_.push_back(name);
        }
    }
}

void Handover::move_folders() const {
    for (const std::string& name : unlinked_) give_back(join(twin_, name), join(live_, name));
}

void Handover::finish() const {
    for (const auto& [name, inode] : linked_) {
        const std::string hidden = join(twin_, name);
        const std::string visible = join(live_, name);
        const auto is_as_linked = [&](const std::string& path) {
            return os::status(path).transform([](const os::Status& status) { return status.inode; }) == inode;
        };
        if (is_as_linked(hidden)) {
            os::remove(hidden);
        } else if (is_as_linked(visible)) {
            os::status(hidden) ? os::move(hidden, visible) : os::remove(visible);
        }
    }
}

}  // namespace chainkeep
