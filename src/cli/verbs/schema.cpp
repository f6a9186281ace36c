#include <fmt/ranges.h>

#include "catalogue/loaders.hpp"
#include "cli/verbs/verbs.hpp"
#include "codec/text.hpp"

namespace chainkeep::cli {
namespace {

constexpr std::string_view introduction = R"(# Schema

This page is the output of `chainkeep schema`. A type that ends in `?` can be NULL.

| Type | Parquet | ClickHouse | PostgreSQL |
|---|---|---|---|
| `hex`: lowercase, with `0x` | text | `String` | `text` |
| `uint32`, `uint64` | the same | the same; `validators.slashed` is `UInt8` | `bigint` |
| `uint64*`: may pass 2^63 | `uint64` | `UInt64` | `numeric(20)` |
| `uint256` | decimal text | `UInt256`; in `consensus`, `value` and `base_fee_per_gas` are `String` | `numeric(78)` |
| `int256` | decimal text | `Int256` | `numeric(78)` |
| `timestamp`: whole seconds | UTC timestamp | `DateTime64(0, 'UTC')`; in `consensus`, the times of the raw tables, `load_state_chunks` and `transformer_progress` that end in `_at` are `DateTime('UTC')` | `timestamptz` |

An amount of 256 bits has a `_float` column beside it, for arithmetic. The tables of your own contracts are
described in the [contracts reference](contracts-reference.md#columns).
)";

void print_table(std::string_view name, const Table& table) {
    fmt::print("## {}\n\n{} Key: `{}`.", name, table.meaning, fmt::join(table.key, "`, `"));
    if (!table.lookups.empty()) fmt::print(" Indexed in databases: `{}`.", fmt::join(table.lookups, "`, `"));
    fmt::print("\n\n| Column | Type | Meaning |\n|---|---|---|\n");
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
        for (const Table* table : documented_tables(layer)) {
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
