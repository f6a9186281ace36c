#include "api/query/paging.hpp"

#include "api/query/cursor.hpp"
#include "api/query/row_json.hpp"
#include "catalogue/loaders.hpp"

namespace chainkeep::api {
namespace {

size_t limit_of(const Listing& listing, const Arguments& arguments) {
    const uint64_t limit = arguments.number("limit").value_or(default_page_rows);
    if (limit == 0 || limit > most_page_rows)
        throw Refusal(400, "bad_request", "limit must be from 1 to {}", most_page_rows);
    return listing.loader != nullptr && listing.loader->is_raw(&listing.table) ? std::min(limit, most_raw_rows) : limit;
}

/// What lies on the low side of a cursor, and on its high side. A position that it cuts is on both.
Range below(const Cursor& cursor) {
    return {0, cursor.edge + (cursor.after.empty() ? 0 : 1)};
}
Range above(const Cursor& cursor) {
    return {cursor.edge, no_end};
}

/// The pages so far and the next would be of two chains.
void refuse_if_reorged(const Reading& reading, const LoaderInfo& loader, const Cursor& cursor) {
    const Range served = cursor.descending ? above(cursor) : below(cursor);
    RangeSet changed;
    for (const Change& change : reading.store.rewrites_since(cursor.last_change)) {
        if (change.loader == loader.name) changed.add(change.range.clip(served).clip({cursor.settled_end, no_end}));
    }
    if (changed.empty()) return;
    Refusal refusal(409, "reorged",
                    "rows from {} {} on have been replaced since the last page; drop them, and start there",
                    unit_of(loader.layer), changed.front().begin);
    refusal.details.add("start", changed.front().begin);
    throw refusal;  // NOLINT(misc-throw-by-value-catch-by-reference)
}

Page page_without_positions(const Reading& reading, const Listing& listing, const Arguments& arguments, Search search) {
    if (!listing.table.is_log && (arguments.find("start") || arguments.find("end")))
        throw Refusal(400, "bad_request", "{} has no range; leave out start and end", listing.table.name);
    search.range = {arguments.number("start").value_or(0), arguments.number("end").value_or(no_end)};
    Found found = reading.search(listing.table, search);
    Page page{std::move(found.rows)};
    if (found.has_more)
        page.next_cursor =
            Cursor{.descending = search.descending, .after = key_of(page.rows, page.rows.count - 1)}.encode(
                listing.table);
    return page;
}

bool is_final(const Reading& reading, const LoaderInfo& loader, Range range) {
    return range.empty() || range.end - 1 + reading.catalogue.find(loader.name)->reach() <= reading.finalized;
}

}  // namespace

RangeSet indexed_for(const Reading& reading, const Listing& listing) {
    const LoaderInfo& loader = *listing.loader;
    RangeSet indexed = loader.is_raw(&listing.table)
                           ? reading.coverage.where(loader.name, [](const Run& run) { return run.scope.raw; })
                           : reading.derived(loader);
    if (listing.validator) indexed.remove(reading.narrowed(loader, listing.validator));
    return indexed;
}

Page page_of(const Reading& reading, const Listing& listing, const Arguments& arguments) {
    const bool descending = arguments.choice("order", {"asc", "desc"}) == 1;
    const auto cursor = arguments.find("cursor").transform(
        [&](std::string_view text) { return Cursor::decode(text, listing.table, descending); });
    Search search{.matches = listing.matches, .descending = descending, .limit = limit_of(listing, arguments)};
    if (cursor) search.after = cursor->after;
    const auto start = arguments.number("start");
    const auto end = arguments.number("end");
    if (start && end && end <= start) throw Refusal(400, "bad_request", "end must be above start, as it is exclusive");
    if (listing.loader == nullptr) return page_without_positions(reading, listing, arguments, std::move(search));

    const RangeSet indexed = indexed_for(reading, listing);
    if (indexed.empty() && !(start && end))
        throw Refusal(404, "not_indexed", "the store has nothing of {} for this", listing.table.name);
    Range left{start.value_or(std::min(indexed.hull().begin, end.value_or(no_end))),
               end.value_or(std::max(indexed.hull().end, start.value_or(0)))};
    if (cursor) {
        refuse_if_reorged(reading, *listing.loader, *cursor);
        left = left.clip(descending ? below(*cursor) : above(*cursor));
    }
    const Range stored = indexed.clip(left).hull();
    const uint64_t width = std::min(stored.size(), most_page_positions);
    search.range = descending ? Range{stored.end - width, stored.end} : Range{stored.begin, stored.begin + width};
    Found found = reading.search(listing.table, search);

    Page page{std::move(found.rows), {left.begin, std::max(left.begin, left.end)}};
    if (found.has_more || search.range != stored) {
        Cursor next{reading.last_change, reading.finalized ? *reading.finalized + 1 : 0, descending,
                    descending ? search.range.begin : search.range.end};
        if (found.has_more) {
            next.after = key_of(page.rows, page.rows.count - 1);
            next.edge = page.rows.columns.front().number<Position>(page.rows.count - 1);
        }
        page.range = page.range.clip(descending ? above(next) : below(next));
        page.next_cursor = next.encode(listing.table);
    }
    page.gaps.add(page.range);
    page.gaps.remove(indexed);
    if (!listing.validator) page.narrowed = reading.narrowed(*listing.loader).clip(page.range);
    page.finalized = is_final(reading, *listing.loader, page.range);
    return page;
}

JsonObject Page::to_json() const {
    return JsonObject()
        .add("data", rows_json(rows))
        .add("finalized", finalized)
        .add("range", rows.table->by_position ? std::optional(range) : std::nullopt)
        .add("gaps", gaps)
        .add("narrowed", narrowed)
        .add("next_cursor", next_cursor);
}

Response Page::to_arrow() const {
    Response response{.content_type = "application/vnd.apache.arrow.stream", .body = to_arrow_stream(rows)};
    response.headers = {{"X-Finalized", chainkeep::to_json(finalized)},
                        {"X-Gaps", chainkeep::to_json(gaps)},
                        {"X-Narrowed", chainkeep::to_json(narrowed)}};
    if (rows.table->by_position) response.headers["X-Range"] = chainkeep::to_json(range);
    if (next_cursor) response.headers["X-Next-Cursor"] = *next_cursor;
    return response;
}

}  // namespace chainkeep::api
