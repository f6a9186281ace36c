#include "store/parquet/staging.hpp"

#include <charconv>
#include <filesystem>

#include "store/lease.hpp"

namespace chainkeep {

StagedFile::~StagedFile() {
    // A sweep removes one that stays.
    std::error_code ignored;
    if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

StagedFile Staging::new_name() {
    std::call_once(registered_, [&] {
        os::make_folders(folder_);
        lock_.emplace(os::File::create(owners_));
        do {
            owner_ = random_id() - 1;
        } while (!lock_->try_lock_bytes({owner_, owner_ + 1}));
    });
    return StagedFile(fmt::format("{}/{}.{}", folder_, owner_, ++count_));
}

void Staging::sweep() const {
    const auto owners = os::File::open_if_exists(owners_);
    for (const auto& [name, entry] : os::list(folder_)) {
        uint64_t owner = no_end;
        std::from_chars(name.data(), name.data() + name.size(), owner);
        if (owner < no_end && owners && !owners->find_locked_bytes({owner, owner + 1}))
            const StagedFile removed(os::join(folder_, name));
    }
}

}  // namespace chainkeep
