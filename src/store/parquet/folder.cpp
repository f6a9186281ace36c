#include "store/parquet/folder.hpp"

#include <filesystem>
#include <random>

#include <fmt/format.h>

#include "store/lease.hpp"

namespace chainkeep {
namespace {

constexpr size_t most_open_files = 4;
constexpr std::string_view promise_name = "pruning";

}  // namespace

Folder::Folder(const std::string& root, Layer layer)
    : layer_(layer),
      root_(root),
      live_(fmt::format("{}/{}", root, name_of(layer))),
      private_(fmt::format("{}/.chainkeep/{}", root, name_of(layer))),
      lists_(live_, private_ + "/files"),
      staging_(private_),
      twin_(live_, private_, lists_) {}

std::string Folder::path_of(const FileId& file) const {
    return fmt::format("{}/{}/{}", live_, file.table, file_name(file.range));
}

std::deque<OpenFile> Folder::open_some(const std::string& table, Range range, Order order) {
    for (;;) {
        const auto [files, version] = list_of(table).overlapping(range, most_open_files, order);
        std::deque<OpenFile> opened;
        for (const ListedFile& listed : files) {
            const FileId id{table, listed.range};
            if (auto file = open(id)) opened.emplace_back(id, std::move(*file));
        }
        if (files.empty()) return opened;
        if (version_of(os::join(live_, table)) != version) continue;
        if (opened.size() == files.size()) return opened;
        throw Error("cannot open a file of {}/{}; is it a link to one that is gone?", live_, table);
    }
}

void Folder::visit_files(const std::string& table, Range range, Order order,
                         const std::function<void(const OpenFile&, Range)>& visit) {
    for (bool has_more = true; has_more && !range.empty();) {
        const std::deque<OpenFile> opened = open_some(table, range, order);
        for (const OpenFile& file : opened) {
            reading(file.id, [&] { visit(file, range); });
            order == Order::descending ? range.end = file.id.range.begin : range.begin = file.id.range.end;
        }
        has_more = opened.size() == most_open_files;
    }
}

void Folder::check_file_system(const Tables& tables) {
    {
        const std::scoped_lock lock(mutex_);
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
    const std::string trial = existing / fmt::format(".chainkeep-trial-{:x}", random_id());
    os::make_folders(trial + "/one");
    const os::TreeRemover cleanup(trial);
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
    std::call_once(prepared_, [&] {
        check_file_system(tables);
        os::make_folders(root_);
        os::make_folders(live_);
        os::make_folders(lists_.journals());
        os::make_folders(std::filesystem::path(spare_name_in(private_)).parent_path());
        // A process may have died before it synced these names, or its last swap.
        os::sync_with_parents(root_);
    });
    const std::scoped_lock lock(mutex_);
    for (const Table* table : tables) twin_.add_table(table->name);
}

void Folder::link_spare_copies(const std::string& table) {
    for (size_t lacking = twin_.retired().lacking(table); lacking > 0; --lacking) {
        const StagedFile copy = stage();
        os::make_folders(copy.path());
        const auto version = list_of(table).known_version();
        catch_up(os::join(live_, table), copy.path(), std::nullopt);
        os::File::open(copy.path()).sync();
        const Lock lock(*this);
        twin_.retired().adopt(table, copy.path(), version);
    }
}

Folder::Lock::Lock(Folder& folder)
    : folder_(folder), threads_(folder.mutex_), processes_(os::File::open(folder.root_)) {
    processes_.lock();
}

void Folder::Lock::publish(const Delta& delta) const {
    folder_.twin_.publish(delta, processes_);
}

void Folder::Lock::tidy() const {
    if (!folder_.twin_.is_level()) publish({});
    folder_.twin_.retired().remove_unused(no_end);
    if (os::status(os::join(folder_.private_, promise_name))) free_room();
    folder_.staging_.sweep();
}

void Folder::Lock::promise_room() const {
    os::File::create(os::join(folder_.private_, promise_name));
}

void Folder::Lock::free_room() const {
    // Another prune may have died with the old files still in the twin.
    if (!folder_.twin_.is_level()) publish({});
    folder_.twin_.retired().hollow_out_all();
    os::remove(os::join(folder_.private_, promise_name));
}

/// They replace each file by way of this name, and cannot remove a folder that has it.
void Folder::Lock::lock_out_format_1() const {
    const std::string old_spare = folder_.private_ + "/spare";
    if (const auto left = os::status(old_spare); left && !left->is_folder) os::remove(old_spare);
    os::make_folders(old_spare);
    os::File::open(folder_.private_).sync();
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
