#include "store/parquet/duckdb_views.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "base/log.hpp"
#include "store/parquet/twin.hpp"

namespace chainkeep {
namespace {

constexpr std::string_view first_words = "-- For duckdb -init. chainkeep writes it again";

/// `path` as the part of a glob, in a string of SQL, that matches only itself.
std::string escaped(std::string_view path) {
    std::string text;
    for (const char character : path) {
        if (character == '\'') text += '\'';
        text += std::string_view("*?[").contains(character) ? fmt::format("[{}]", character) : std::string{character};
    }
    return text;
}

bool is_table_name(std::string_view name) {
    return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

}  // namespace

std::string duckdb_views(const std::string& root, const std::string& absolute_root) {
    const std::string absolute = escaped(absolute_root);
    std::string sql = fmt::format("{}, as after a move: see chainkeep migrate.\n", first_words);
    for (const Layer layer : layers) {
        const auto tables = os::list(fmt::format("{}/{}", root, name_of(layer)));
        if (!tables.empty()) sql += fmt::format("CREATE SCHEMA IF NOT EXISTS {};\n", name_of(layer));
        for (const auto& [table, entry] : tables) {
            const std::string base = fmt::format("{}/{}/{}/{}", root, name_of(layer), table, file_name({}));
            if (!is_table_name(table) || !os::status(base)) continue;
            sql += fmt::format(
                "CREATE OR REPLACE VIEW {0}.\"{1}\" AS FROM read_parquet('{2}/{0}/{1}/*.parquet', hive_partitioning = "
                "false);\n",
                name_of(layer), table, absolute);
        }
    }
    return sql;
}

void write_duckdb_views(const std::string& root, const std::string& scratch) {
    // DuckDB would take a relative path from wherever it was started.
    const std::string sql = duckdb_views(root, std::filesystem::canonical(root));
    const std::string path = root + "/views.sql";
    const auto present = os::File::open_if_exists(path).transform(&os::File::read);
    if (present == sql) return;
    if (present && !present->empty() && !present->starts_with(first_words))
        return log::warning("{} is not chainkeep's, so it is left as it is; move it away to get the views", path);
    const os::File file = os::File::unnamed(scratch);
    file.append(sql);
    file.sync();
    file.link_as(path, spare_name_in(scratch));
}

}  // namespace chainkeep
