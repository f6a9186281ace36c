#include "api/route.hpp"

#include "engine/catalog.hpp"

namespace chainkeep::api {
namespace {

const RangeSet& indexed_blocks(const Reading& reading) {
    return reading.coverage_of(*loaders_of(reading.store.layer()).front()).derived;
}

}  // namespace

std::vector<Parameter> with_paging(std::vector<Parameter> own) {
    own.insert(own.end(),
               {{"start", "The first slot or block. By default, the first that is indexed."},
                {"end", "The one to stop before. By default, after the last that is indexed."},
                {"limit", fmt::format("The most rows in a page: {} by default, and up to {}.", default_page_rows,
                                      most_page_rows)},
                {"order", "`asc`, the default, or `desc`."},
                {"cursor", "The `next_cursor` of the page before, with the other parameters as they were."}});
    return own;
}

Response single(const Reading& reading, Position position, const JsonObject& data) {
    return {.body = JsonObject().add("data", data).add("finalized", position <= reading.finalized).text()};
}

void require_indexed(const Reading& reading, Position position) {
    if (indexed_blocks(reading).contains(position)) return;
    throw Refusal(404, "not_indexed", "{} is not indexed", describe(reading.store.layer(), {position, position + 1}));
}

Position position_of(const Reading& reading, const Table& table, const std::string& column, const std::string& hash) {
    const RangeSet& indexed = indexed_blocks(reading);
    const Table positions = table.select({column});
    // With a limit, PostgreSQL may choose to walk the key's index in place of the hash's.
    const Rows rows = reading.search(positions, {.range = indexed.hull(), .matches = {{{column}, {hash}}}}).rows;
    if (rows.count == 0) throw not_found(hash, indexed);
    return rows.columns.front().number<Position>(0);
}

Refusal not_found(std::string_view what, const RangeSet& indexed) {
    if (indexed.empty()) return {404, "not_indexed", "nothing is indexed that could have {}", what};
    Refusal refusal(404, "not_found", "there is no {} in what is indexed", what);
    refusal.details.add("indexed", indexed);
    return refusal;
}

}  // namespace chainkeep::api
