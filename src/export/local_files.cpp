#include "export/local_files.hpp"

#include <filesystem>

#include "base/error.hpp"

namespace chainkeep::exporting {
namespace {

constexpr std::string_view hidden_suffix = ".chainkeep-part";

os::File create_hidden(const std::string& folder, std::string_view name) {
    os::make_folders(folder);
    os::File file = os::File::create(fmt::format("{}/.{}{}", folder, name, hidden_suffix));
    if (!file.try_lock_bytes({0, 1})) throw Error("another export is writing {}", os::join(folder, name));
    std::filesystem::resize_file(file.path(), 0);
    return file;
}

}  // namespace

void visit_bytes(const os::File& file, const std::function<void(std::string_view)>& visit) {
    std::string buffer(size_t{1} << 18, '\0');
    for (uint64_t offset = 0;;) {
        const size_t count = file.read_at(offset, buffer);
        if (count == 0) return;
        visit(std::string_view(buffer).substr(0, count));
        offset += count;
    }
}

NewFile::NewFile(const std::string& folder, std::string_view name)
    : folder_(folder), path_(os::join(folder, name)), file_(create_hidden(folder, name)) {}

NewFile::~NewFile() {
    std::error_code ignored;
    if (!is_published_) std::filesystem::remove(file_.path(), ignored);
}

void NewFile::publish() {
    file_.sync();
    os::move(file_.path(), path_);
    is_published_ = true;
    os::File::open(folder_).sync();
}

std::optional<std::string_view> NewFile::name_behind(std::string_view hidden) {
    if (hidden.size() <= hidden_suffix.size() || !hidden.starts_with('.') || !hidden.ends_with(hidden_suffix))
        return std::nullopt;
    return hidden.substr(1, hidden.size() - hidden_suffix.size() - 1);
}

}  // namespace chainkeep::exporting
