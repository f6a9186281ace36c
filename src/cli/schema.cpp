#include <fmt/ranges.h>

#include "cli/verbs.hpp"
#include "codec/text.hpp"
#include "engine/catalog.hpp"
#include "store/state_tables.hpp"

namespace chainkeep::cli {
namespace {

constexpr std::string_view introduction = R"(# Schema

This page is the output of `chainkeep schema`. A type that ends in `?` can be NULL.

| Type | In Parquet |
|---|---|
| `hex` | Lowercase text that starts with `0x` |
| `uint256` | Decimal text; an amount has a `_float` column beside it for arithmetic |
| `timestamp` | UTC, in whole seconds |
)";

void print_table(std::string_view name, const Table& table) {
    fmt::print("## {}\n\n{} Key: `{}`.\n\n| Column | Type | Meaning |\n|---|---|---|\n", name, table.meaning,
               fmt::join(table.key, "`, `"));
    for (const Column& column : table.columns) {
        fmt::print("| `{}` | {}{} | {} |\n", column.name, name_of(column.type), column.nullable ? "?" : "",
                   column.meaning);
    }
}

}  // namespace

int schema(const Options& options, const std::stop_token& /*stop*/) {
    const std::string wanted = to_lower(options.table);
    bool printed = wanted.empty();
    if (wanted.empty()) fmt::print("{}", introduction);
    for (const Layer layer : layers) {
        Tables tables = tables_of(layer);
        tables.append_range(state_tables(layer).all());
        for (const Table* table : tables) {
            const std::string name = fmt::format("{}.{}", name_of(layer), table->name);
            if (!wanted.empty() && wanted != name && wanted != table->name) continue;
            if (std::exchange(printed, true)) fmt::print("\n");
            print_table(name, *table);
        }
    }
    if (!printed) throw UsageError("there is no table '{}'; chainkeep schema lists them all", excerpt(options.table));
    return 0;
}

}  // namespace chainkeep::cli
