#include "store/parquet/snapshot.hpp"

#include <filesystem>

#include "base/stop.hpp"
#include "store/lease.hpp"
#include "store/parquet/duckdb_views.hpp"
#include "store/parquet/folder.hpp"

namespace chainkeep {
namespace {

namespace fs = std::filesystem;

using Stamps = std::map<std::string, FileList::Stamp>;

Stamps stamps_in(Folder& folder) {
    Stamps stamps;
    for (const auto& [table, entry] : os::list(folder.path())) {
        if (entry.is_folder && os::status(folder.path_of({table}))) stamps[table] = folder.list_of(table).stamp();
    }
    return stamps;
}

/// Links what has changed, again and again, until no commit has landed in the meantime. Each round is shorter.
size_t link_layer(Folder& folder, const std::string& target, const std::stop_token& stop) {
    Stamps linked;
    for (Stamps live = stamps_in(folder); live != linked; live = stamps_in(folder)) {
        for (const auto& [table, stamp] : live) {
            throw_if_stopped(stop);
            if (linked[table] == stamp) continue;
            os::make_folders(os::join(target, table));
            catch_up(os::join(folder.path(), table), os::join(target, table),
                     folder.list_of(table).backlog_since(std::exchange(linked[table], stamp).first));
        }
        std::erase_if(linked, [&](const auto& table) { return !live.contains(table.first); });
    }
    size_t files = 0;
    for (const std::string& table : linked | std::views::keys) {
        files += os::list(os::join(target, table)).size();
        os::File::open(os::join(target, table)).sync();
    }
    if (files > 0) os::File::open(target).sync();
    return files;
}

void check_target(const fs::path& store, const fs::path& target) {
    if (std::ranges::mismatch(store, target).in1 == store.end())
        throw UsageError("{} is inside the store; give a folder beside it", target.string());
    if (fs::exists(target) && !(fs::is_directory(target) && fs::is_empty(target)))
        throw UsageError("{} is not empty; give a new folder", target.string());
    fs::path existing = target;
    while (!fs::exists(existing)) existing = existing.parent_path();
    if (!os::on_same_mount(store, existing)) {
        throw Error(
            "a snapshot is made of hard links, so {} must be on the same file system as the store; copy it "
            "from there to another",
            target.string());
    }
}

}  // namespace

size_t make_snapshot(const std::string& root, const std::string& target, const std::stop_token& stop) {
    fs::path whole = fs::weakly_canonical(fs::absolute(target));
    if (!whole.has_filename()) whole = whole.parent_path();
    check_target(fs::canonical(root), whole);

    const std::string partial = fmt::format("{}.partial-{:x}", whole.string(), random_id());
    os::make_folders(partial);
    const os::TreeRemover unless_moved(partial);
    size_t files = 0;
    for (const Layer layer : layers) {
        Folder folder(root, layer);
        files += link_layer(folder, os::join(partial, name_of(layer)), stop);
    }
    const os::File views = os::File::create(partial + "/views.sql");
    views.append(duckdb_views(partial, whole));
    views.sync();
    os::File::open(partial).sync();
    os::move(partial, whole);
    os::sync_with_parents(whole);
    return files;
}

}  // namespace chainkeep
