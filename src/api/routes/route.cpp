#include "api/routes/route.hpp"

#include "catalogue/loaders.hpp"
#include "codec/text.hpp"

namespace chainkeep::api {
namespace {

Position position_of(const Reading& reading, const LoaderInfo& blocks, const std::string& hash) {
    const RangeSet indexed = reading.derived(blocks);
    const Table hashes = blocks.derived.front()->select({blocks.hash_column});
    // With a limit, PostgreSQL may choose to walk the key's index in place of the hash's.
    const Rows rows =
        reading.search(hashes, {.range = indexed.hull(), .matches = {{{std::string(blocks.hash_column)}, {hash}}}})
            .rows;
    if (rows.count == 0) throw not_found(hash, indexed);
    return rows.columns.front().number<Position>(0);
}

}  // namespace

std::vector<Parameter> with_paging(std::vector<Parameter> own) {
    own.insert(own.end(),
               {{"start", "The first slot or block. By default, the first that is indexed."},
                {"end", "The one to stop before. By default, after the last that is indexed."},
                {"limit", fmt::format("The most rows in a page: {} by default, and up to {}.", default_page_rows,
                                      most_page_rows)},
                {"order", "`asc`, the default, or `desc`."},
                {"cursor",
                 "The `next_cursor` or `resume_cursor` of the page before, with the other parameters as they were."}});
    return own;
}

Response single(const Reading& reading, Position position, const JsonObject& data) {
    return {.body = JsonObject().add("data", data).add("finalized", reading.is_finalized(position)).text()};
}

Position position_named(const Reading& reading, std::string_view id) {
    const LoaderInfo& blocks = reading.catalogue.chain().info();
    const RangeSet indexed = reading.derived(blocks);
    if (to_lower(id) == "latest") {
        if (indexed.empty()) throw not_found(fmt::format("a {}", unit_of(blocks.layer)), indexed);
        return indexed.back().end - 1;
    }
    const Position position =
        is_long_hex(id) ? position_of(reading, blocks, parse_hex("id", id, sizeof(Hash))) : parse_number("id", id);
    if (!indexed.contains(position)) throw reading.not_indexed(blocks, {position, position + 1});
    return position;
}

Refusal not_found(std::string_view what, const RangeSet& indexed) {
    if (indexed.empty()) return {404, "not_indexed", "nothing is indexed that could have {}", what};
    Refusal refusal(404, "not_found", "there is no {} in what is indexed", what);
    refusal.details.add("indexed", indexed);
    return refusal;
}

}  // namespace chainkeep::api
