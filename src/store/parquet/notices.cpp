#include "store/parquet/notices.hpp"

#include <ranges>

#include "store/lease.hpp"
#include "store/parquet/staging.hpp"

namespace chainkeep {
namespace {

constexpr Range first_byte{0, 1};

struct Notice : Claim {
    Notice(os::File locked, std::string path) : file(std::move(locked)), name(std::move(path)) {}

    os::File file;
    StagedFile name;
};

std::string folder_in(const std::string& working) {
    return working + "/notices";
}

void visit_notices(const std::string& working, const std::function<void(const os::File&, bool is_live)>& visit) {
    const std::string folder = folder_in(working);
    for (const std::string& name : os::list(folder) | std::views::keys) {
        if (const auto file = os::File::open_if_exists(os::join(folder, name)))
            visit(*file, file->find_locked_bytes(first_byte).has_value());
    }
}

}  // namespace

std::unique_ptr<Claim> post_notice_file(const std::string& working, std::string_view text) {
    os::make_folders(folder_in(working));
    visit_notices(working, [](const os::File& file, bool is_live) {
        if (!is_live) const StagedFile removed(file.path());
    });
    // It gets its name last, so nobody finds it unlocked or half written.
    os::File file = os::File::unnamed(folder_in(working));
    file.append(text);
    file.try_lock_bytes(first_byte);
    std::string path = os::join(folder_in(working), std::to_string(random_id()));
    file.link_as(path, path + ".spare");
    return std::make_unique<Notice>(std::move(file), std::move(path));
}

std::vector<std::string> read_notice_files(const std::string& working) {
    std::vector<std::string> found;
    visit_notices(working, [&](const os::File& file, bool is_live) {
        if (is_live) found.push_back(file.read());
    });
    return found;
}

}  // namespace chainkeep
