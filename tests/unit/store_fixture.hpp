#pragma once

#include "store/store.hpp"
#include "support.hpp"
#include "table/declare.hpp"

/// A real store, driven as the engine drives it, with two toy loaders.
namespace chainkeep::store_tests {

inline constexpr uint64_t chunk_size = 10;
inline const Scope everything{.raw = true, .derived = true};

/// A toy block's hash names its position and its branch.
Hash hash_of(Position position, uint8_t branch);
std::vector<Position> positions(Range range);

/// A table whose third column, `hash`, comes from `hash`.
TableOf<Link> toy_table(std::string_view name, auto hash) {
    TableOf<Link> table{
        name,
        "",
        {"slot"},
        {{"slot", "", [](const Link& link) { return link.position; }},
         {"slot_timestamp", "", [](const Link& link) { return Timestamp{static_cast<int64_t>(link.position)}; }},
         {"hash", "", hash}}};
    table.by_position = true;
    return table;
}

extern const TableOf<Link> raw_toys;
extern const TableOf<Link> toys;
extern const TableOf<Link> games;
extern const LoaderInfo toy_info;
/// It is derived from the toys.
extern const LoaderInfo game_info;

/// The parameter is the variable that holds a database's URL, or empty for Parquet.
class StoreTest : public testing::TestWithParam<std::string> {
  protected:
    void SetUp() override;
    std::unique_ptr<Store> open() const;

    /// The step that stores `range`, given what the store has now. The first block's parent is of `parent_branch`.
    Replace plan(Range range, const Scope& scope = everything, uint8_t branch = 0, uint8_t parent_branch = 0,
                 const LoaderInfo& loader = toy_info) const;
    /// Commits the step with a row for each position, and with the other steps and the guard of `rest`.
    static void write(Store& to, const Replace& step, Commit rest = {});
    void write(Range range, const Scope& scope = everything) const { write(*store, plan(range, scope)); }
    /// Raises the floor of the toys to the end of `range`.
    void expire(Range range, Clear::Why why = Clear::Why::expired) const;
    void mark(Range range, Status status, const std::string& why) const;

    std::vector<Position> stored(const Table& table, Range range = all_positions) const;
    /// As in `0-10 completed`.
    std::vector<std::string> spans(Stage stage) const;
    std::vector<std::string> runs(Stage stage, std::string_view loader = "toys") const;
    std::vector<std::string> changes() const;

    test::ScratchFolder folder;
    StoreOptions options;
    std::unique_ptr<Store> store;
};

}  // namespace chainkeep::store_tests
