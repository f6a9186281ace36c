#include "store_fixture.hpp"

#include <numeric>

#include "store/lease.hpp"
#include "store/state_tables.hpp"

namespace chainkeep::store_tests {
namespace {

constexpr auto own_hash = [](const Link& link) { return link.hash; };

std::string text_of(const Run& run) {
    return fmt::format("{}-{} {}", run.range.begin, run.range.end, name_of(run.status));
}

}  // namespace

const TableOf<Link> raw_toys = toy_table("raw_toys", own_hash);
const TableOf<Link> toys = toy_table("toys", own_hash);
const TableOf<Link> games = toy_table("games", own_hash);
const LoaderInfo toy_info{"toys", Layer::consensus, 1, &raw_toys, nullptr, {&toys}};
const LoaderInfo game_info{"games", Layer::consensus, 1, nullptr, nullptr, {&games}};

Hash hash_of(Position position, uint8_t branch) {
    return {1, static_cast<uint8_t>(position), static_cast<uint8_t>(position >> 8), branch};
}

std::vector<Position> positions(Range range) {
    std::vector<Position> all(range.size());
    std::ranges::iota(all, range.begin);
    return all;
}

void StoreTest::SetUp() {
    const char* url = std::getenv(GetParam().c_str());  // NOLINT(concurrency-mt-unsafe)
    if (url == nullptr && !GetParam().empty())
        GTEST_SKIP() << GetParam() << " is not set; ./dev test starts the databases";
    options = {.location = url != nullptr ? url : folder.path(),
               .consensus_schema = fmt::format("toys_{}", random_id()),
               .retry_seconds = 10};
    store = open();
}

std::unique_ptr<Store> StoreTest::open() const {
    auto opened = open_store(options, Layer::consensus);
    opened->migrate({&raw_toys, &toys, &games}, StoreInfo{"id", "toynet", chunk_size});
    opened->commit(MoveStart{"toys", 0});
    return opened;
}

Replace StoreTest::plan(Range range, const Scope& scope, uint8_t branch, uint8_t parent_branch,
                        const LoaderInfo& loader) const {
    const auto edges_of = [&](Range part) {
        return Edges{hash_of(part.begin - 1, part.begin == range.begin ? parent_branch : branch),
                     hash_of(part.end - 1, branch)};
    };
    Replace step{&loader, Stage::load, range, edges_of(range)};
    step.basis = completed_within(store->spans(loader, range), range);
    for (const Range part : split_on_grid(range, chunk_size)) {
        const std::string name(loader.name);
        step.spans.push_back({{name, Stage::load, part, Status::completed, {.raw = scope.raw}}, edges_of(part)});
        if (scope.derived)
            step.spans.push_back(
                {{name, Stage::transform, part, Status::completed, {.derived = true}, 1}, edges_of(part)});
    }
    return step;
}

void StoreTest::write(Store& to, const Replace& step, Commit rest) {
    const auto draft = to.draft();
    for (const Span& span : step.spans) {
        std::vector<Link> links;
        for (const Position position : positions(span.range))
            links.push_back({position, hash_of(position, span.edges.last[3])});
        if (span.scope.raw) draft->add(raw_toys.rows_of(links));
        if (span.scope.derived) draft->add((step.loader == &toy_info ? toys : games).rows_of(links));
    }
    rest.steps.emplace_back(step);
    draft->commit(rest);
}

void StoreTest::expire(Range range, Clear::Why why) const {
    store->commit(Clear{&toy_info, range, {hash_of(range.end - 1, 0), hash_of(range.end - 1, 0)}, why});
}

void StoreTest::mark(Range range, Status status, const std::string& why) const {
    MarkUndone step{&toy_info, range};
    for (const Range part : split_on_grid(range, chunk_size))
        step.spans.push_back({{"toys", Stage::load, part, status, {}, 0, why}});
    store->commit(step);
}

std::vector<Position> StoreTest::stored(const Table& table, Range range) const {
    std::vector<Position> found;
    store->scan(table, range, [&](const StoredRow& row) { found.push_back(row.number("slot")); });
    return found;
}

std::vector<std::string> StoreTest::spans(Stage stage) const {
    std::vector<std::string> found;
    for (const Span& span : store->spans(toy_info, all_positions)) {
        if (span.stage == stage) found.push_back(text_of(span));
    }
    return found;
}

std::vector<std::string> StoreTest::runs(Stage stage, std::string_view loader) const {
    std::vector<std::string> found;
    for (const chainkeep::Run& run : store->coverage().runs()) {
        if (run.loader == loader && run.stage == stage) found.push_back(text_of(run));
    }
    return found;
}

std::vector<std::string> StoreTest::changes() const {
    const StateTables& state = state_tables(Layer::consensus);
    std::vector<std::string> found;
    store->scan(state.changes, all_positions, [&](const StoredRow& row) {
        const Change change = state.read_change(row);
        found.push_back(fmt::format("{} {} {} {}-{}", change.id, name_of(change.stage), name_of(change.kind),
                                    change.range.begin, change.range.end));
    });
    return found;
}

}  // namespace chainkeep::store_tests
