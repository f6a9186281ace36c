#include "export/lake_folder.hpp"

#include <fmt/ranges.h>

#include "base/log.hpp"
#include "export/local_files.hpp"

namespace chainkeep::exporting {
namespace {

Manifest new_manifest(const Subject& subject) {
    Manifest manifest{.table = subject.name(), .network = subject.store.info().value().network_id, .id = random_tag()};
    for (const Column& column : subject.output.columns)
        manifest.columns.push_back(fmt::format("{} {}", column.name, name_of(column.type)));
    return manifest;
}

std::set<std::string> names_in(const Manifest& manifest) {
    return {std::from_range, manifest.files | std::views::transform(&LakeFile::name)};
}

}  // namespace

LakeFolder::LakeFolder(Destination& destination, const Subject& subject)
    : manifest(new_manifest(subject)),
      destination_(destination),
      folder_(os::join(name_of(subject.layer()), subject.table.name)) {
    const std::set<std::string> present = destination.list(folder_);
    if (!present.contains(std::string(Manifest::file_name))) {
        for (const std::string& name : present) {
            if (NewFile::name_behind(name) == Manifest::file_name) continue;
            throw Error("{} has no {} and is not empty, as it has {}; give another --to", where(), Manifest::file_name,
                        excerpt(name));
        }
        return;
    }
    text_ = stored_text();
    try {
        check_fits(std::exchange(manifest, Manifest::parse(text_)));
    } catch (const BadData& error) {
        throw Error("cannot use the {} in {}: {}", Manifest::file_name, where(), error.what());
    }
    listed_ = names_in(manifest);
    stale_ = manifest.stale;
}

void LakeFolder::check_fits(const Manifest& wanted) const {
    if (manifest.table != wanted.table || manifest.network != wanted.network)
        throw Error("{} has {} of {}, and the store is of {}; give another --to", where(), excerpt(manifest.table),
                    excerpt(manifest.network), wanted.network);
    if (manifest.columns == wanted.columns) return;
    const auto name_in = [](const std::string& column) { return excerpt(column.substr(0, column.find(' '))); };
    throw Error("{} has other columns: {}; give the same --columns, or another --to", where(),
                fmt::join(manifest.columns | std::views::transform(name_in), ","));
}

void LakeFolder::prepare() {
    if (text_.empty()) return commit();
    const std::set<std::string> present = destination_.list(folder_);
    for (const std::string& name : present) {
        if (manifest.is_own_file_name(NewFile::name_behind(name).value_or(name)) && !listed_.contains(name))
            unlisted_.insert(name);
    }
    forget_lost_files(present);
    // An export that is alive, and was about to list one of those files, finds the new revision and stops.
    if (!unlisted_.empty() || manifest.files.size() != listed_.size()) commit();
}

void LakeFolder::forget_lost_files(const std::set<std::string>& present) {
    std::erase_if(manifest.files, [&](const LakeFile& file) {
        if (present.contains(file.name)) return false;
        log::warning("{} is gone from {}; its rows are exported again if the store has them", file.name, where());
        manifest.ranges.remove(file.range);
        manifest.stale.remove(file.range);
        manifest.digest.clear();
        return true;
    });
}

std::string LakeFolder::add(Range range, const os::File& content) {
    std::string name = manifest.new_file_name(range);
    destination_.put(folder_, name, content);
    unlisted_.insert(name);
    return name;
}

os::File LakeFolder::open(const LakeFile& file) {
    auto opened = destination_.get(folder_, file.name);
    if (!opened) throw Error("{} is gone from {}; run the same command again", file.name, where());
    return std::move(*opened);
}

std::string LakeFolder::stored_text() {
    const auto file = destination_.get(folder_, std::string(Manifest::file_name));
    return file ? file->read() : "";
}

void LakeFolder::commit() {
    ++manifest.revision;
    std::string text = manifest.text();
    const os::File content = os::File::temporary();
    content.append(text);
    if (stored_text() != text_) throw Error("another export has written to {}; run one at a time for a table", where());
    destination_.put(folder_, std::string(Manifest::file_name), content);
    text_ = std::move(text);

    unlisted_.merge(listed_);
    listed_ = names_in(manifest);
    stale_ = manifest.stale;
    for (const std::string& name : std::exchange(unlisted_, {})) {
        if (!listed_.contains(name)) destination_.remove(folder_, name);
    }
}

}  // namespace chainkeep::exporting
