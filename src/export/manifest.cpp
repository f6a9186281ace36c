#include "export/manifest.hpp"

#include "codec/json_writer.hpp"
#include "codec/number.hpp"
#include "store/lease.hpp"

namespace chainkeep::exporting {
namespace {

constexpr uint64_t manifest_format = 1;
constexpr size_t tag_size = 8;
constexpr std::string_view extension = ".parquet";

Range range_in(Json object) {
    return {object.read("start", parse_uint64), object.read("end", parse_uint64)};
}

RangeSet ranges_in(Json list) {
    RangeSet ranges;
    for (const Json& range : list.items()) ranges.add(range_in(range));
    return ranges;
}

JsonObject file_json(const LakeFile& file) {
    return JsonObject()
        .add("name", file.name)
        .add("start", file.range.begin)
        .add("end", file.range.end)
        .add("rows", file.rows)
        .add("bytes", file.bytes)
        .add("full", file.is_full);
}

}  // namespace

Manifest Manifest::parse(std::string_view text) {
    const JsonDocument document(text);
    const Json json = document.root();
    if (const uint64_t format = json.read("format", parse_uint64); format != manifest_format)
        throw BadData("it has format {}, and this chainkeep knows format {}", format, manifest_format);
    const auto word = [&](std::string_view key) { return std::string(json[key].text()); };
    Manifest manifest{.table = word("table"),
                      .network = word("network"),
                      .id = word("id"),
                      .revision = json.read("revision", parse_uint64),
                      .ranges = ranges_in(json["ranges"]),
                      .stale = ranges_in(json["stale"]),
                      .last_change = json.read("last_change", parse_uint64),
                      .change_mark = word("change_mark"),
                      .digest = word("digest")};
    if (manifest.id.size() != tag_size || manifest.id.find_first_not_of("0123456789abcdef") != std::string::npos)
        throw BadData("its id is not {} hex digits", tag_size);
    for (const Json& column : json["columns"].items()) manifest.columns.emplace_back(column.text());
    for (const Json& entry : json["files"].items()) {
        LakeFile file{std::string(entry["name"].text()), range_in(entry), entry.read("rows", parse_uint64),
                      entry.read("bytes", parse_uint64), entry["full"].boolean()};
        if (!manifest.is_own_file_name(file.name)) throw BadData("'{}' is not one of its files", excerpt(file.name));
        if (!manifest.files.empty() && file.range.begin < manifest.files.back().range.end)
            throw BadData("its files are out of order at {}", file.name);
        manifest.files.push_back(std::move(file));
    }
    return manifest;
}

std::string Manifest::text() const {
    return JsonObject()
               .add("format", manifest_format)
               .add("table", table)
               .add("network", network)
               .add("columns", columns)
               .add("id", id)
               .add("revision", revision)
               .add("ranges", ranges)
               .add("stale", stale)
               .add("last_change", last_change)
               .add("change_mark", change_mark)
               .add("digest", digest)
               .add("files", files | std::views::transform(file_json))
               .text() +
           "\n";
}

std::string Manifest::new_file_name(Range range) const {
    const std::string rows = range.empty() ? "all" : fmt::format("{:012}-{:012}", range.begin, range.end - 1);
    return fmt::format("{}-{}-{}{}", rows, id, random_tag(), extension);
}

bool Manifest::is_own_file_name(std::string_view name) const {
    const size_t suffix_size = 2 * (tag_size + 1) + extension.size();
    if (name.size() <= suffix_size || !name.ends_with(extension)) return false;
    const std::string_view rows = name.substr(0, name.size() - suffix_size);
    return (rows == "all" || rows.find_first_not_of("0123456789-") == std::string_view::npos) &&
           name.substr(rows.size()).starts_with(fmt::format("-{}-", id)) && !name.contains('/');
}

std::string random_tag() {
    return fmt::format("{:08x}", static_cast<uint32_t>(random_id()));
}

}  // namespace chainkeep::exporting
