#include "api/routes/status_page.hpp"

namespace chainkeep::api {
namespace {

struct PageFile {
    std::string_view name;
    std::string_view text;
};

const std::vector<PageFile> files{
#include "page_files.inc"
};

}  // namespace

std::optional<Response> page_file(std::string_view path) {
    const std::string_view name = path == "/" ? "index.html" : path.substr(std::min<size_t>(path.size(), 1));
    const auto file = std::ranges::find(files, name, &PageFile::name);
    if (file == files.end()) return std::nullopt;
    const std::string_view type = name.ends_with(".js") ? "javascript" : name.substr(name.rfind('.') + 1);
    return Response{
        .content_type = fmt::format("text/{}; charset=utf-8", type),
        .body = std::string(file->text),
        .headers = {{"Content-Security-Policy",
                     "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
                     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"}}};
}

}  // namespace chainkeep::api
