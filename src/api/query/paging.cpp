#include "api/query/paging.hpp"

#include "api/query/outdated.hpp"

namespace chainkeep::api {
namespace {

size_t limit_of(const Listing& listing, const Arguments& arguments) {
    const uint64_t limit = arguments.number("limit").value_or(default_page_rows);
    if (limit == 0 || limit > most_page_rows)
        throw Refusal(400, "bad_request", "limit must be from 1 to {}", most_page_rows);
    return listing.loader != nullptr && listing.loader->is_raw(&listing.table) ? std::min(limit, most_raw_rows) : limit;
}

Search search_of(const Listing& listing, const PageRequest& request, Range range) {
    return {.range = range,
            .matches = listing.matches,
            .after = request.cursor ? request.cursor->after : std::vector<std::string>(),
            .descending = request.descending,
            .limit = request.limit};
}

Page page_without_positions(const Reading& reading, const Listing& listing, const PageRequest& request) {
    if (!listing.table.is_log && (request.start || request.end))
        throw Refusal(400, "bad_request", "{} has no range; leave out start and end", listing.table.name);
    if (request.only_finalized)
        throw Refusal(400, "bad_request", "finalized: the rows of {} never are; leave it out", listing.table.name);
    const Range ids{request.start.value_or(0), request.end.value_or(no_end)};
    Found found = reading.search(listing.table, search_of(listing, request, ids));
    Page page{std::move(found.rows)};
    if (found.has_more)
        page.next = Cursor{.descending = request.descending,
                           .after = key_of(page.rows, page.rows.count - 1),
                           .listing = listing.digest()};
    return page;
}

/// Throws if the client must first drop rows. Else it tells from where it would have to, if it resumes later.
std::optional<Position> check_served(const Reading& reading, const Listing& listing, const Cursor& cursor) {
    const auto [by_reorg, start] = outdated_behind(reading, listing, cursor);
    if (!start || !(by_reorg || cursor.resumes)) return start;
    Refusal refusal(409, "reorged", "rows from {} {} on have {} since the last page; drop them, and start there",
                    unit_of(listing.loader->layer), *start, by_reorg ? "been replaced" : "been replaced or added");
    refusal.details.add("start", *start);
    if (!cursor.descending)
        refusal.details.add("resume_cursor", cursor_at(reading, listing, cursor.origin, *start).encode(listing.table));
    throw refusal;  // NOLINT(misc-throw-by-value-catch-by-reference)
}

/// The positions that this page and the later ones have to cover. Its end may be before its beginning.
Range range_left(const PageRequest& request, Range indexed, Position final_end) {
    Range left{request.start.value_or(std::min(indexed.begin, request.end.value_or(no_end))),
               request.end.value_or(std::max(indexed.end, request.start.value_or(0)))};
    if (request.only_finalized) left.end = std::min(left.end, final_end);
    return request.cursor ? left.clip(request.cursor->left()) : left;
}

/// The part of `stored` that one page may look at. A page of finalized rows stops short of unlinked ones.
Range range_to_search(const PageRequest& request, Range stored, const RangeSet& unlinked) {
    RangeSet open(stored);
    if (request.only_finalized) open.remove(unlinked);
    if (open.empty()) return stored;
    const Range first = request.descending ? open.back() : open.front();
    const uint64_t width = std::min(first.size(), request.most_positions);
    return request.descending ? Range{first.end - width, first.end} : Range{first.begin, first.begin + width};
}

RangeSet expired_for(const Reading& reading, const Listing& listing) {
    RangeSet expired = reading.coverage.planned(listing.loader->name, Status::expired);
    if (listing.loader->is_raw(&listing.table))
        expired.add(reading.coverage.planned(listing.loader->name, Status::raw_expired));
    return expired;
}

/// Throws if a first page could have nothing, or if all that it asks for has expired.
void check_indexed(const Reading& reading, const Listing& listing, const PageRequest& request,
                   const RangeSet& indexed) {
    if (request.cursor) return;
    const Range asked{request.start.value_or(0), request.end.value_or(no_end)};
    if (!asked.empty() && expired_for(reading, listing).clip(asked).size() == asked.size())
        throw reading.not_indexed(*listing.loader, asked);
    if (indexed.empty() && !(request.start && request.end))
        throw Refusal(404, "not_indexed", "the store has nothing of {} for this", listing.table.name);
}

/// Where a walk may have rows. What has expired ahead of a rising cursor is part of it, and so is told as a gap.
Range walked_range(const Reading& reading, const Listing& listing, const PageRequest& request, RangeSet indexed) {
    if (request.cursor && !request.descending) indexed.add(expired_for(reading, listing));
    return indexed.hull();
}

/// Moves `cursor` to the end of a page that has looked through `searched`.
void move_past(Cursor& cursor, const Found& found, Range searched) {
    cursor.edge = cursor.descending ? searched.begin : searched.end;
    if (!found.has_more) return;
    cursor.after = key_of(found.rows, found.rows.count - 1);
    cursor.edge = found.rows.columns.front().number<Position>(found.rows.count - 1);
}

}  // namespace

PageRequest PageRequest::parse(const Listing& listing, const Arguments& arguments) {
    PageRequest request{
        .start = arguments.number("start"),
        .end = arguments.number("end"),
        .limit = limit_of(listing, arguments),
        .descending = arguments.choice("order", {"asc", "desc"}) == 1,
        .only_finalized = arguments.choice("finalized", {"false", "true"}) == 1,
        .most_positions = std::max<uint64_t>(most_page_positions >> std::min(2 * arguments.timeouts, 32U), 100)};
    if (request.start && request.end && request.end <= request.start)
        throw Refusal(400, "bad_request", "end must be above start, as it is exclusive");
    if (const auto text = arguments.find("cursor")) {
        Cursor& cursor = request.cursor.emplace(Cursor::decode(*text, listing.table, request.descending));

        cursor.origin = std::max(cursor.origin, request.start.value_or(0));
    }
    return request;
}

PageRequest PageRequest::of(const Listing& listing, const Arguments& arguments) {
    PageRequest request = parse(listing, arguments);
    if (request.cursor && !request.cursor->listing.empty() && request.cursor->listing != listing.digest())
        throw Refusal(400, "bad_request", "cursor: it is of another list, or was made with other filters");
    return request;
}

Page page_of(const Reading& reading, const Listing& listing, const PageRequest& request) {
    if (listing.loader == nullptr) return page_without_positions(reading, listing, request);
    const auto& [start, end, limit, descending, only_finalized, cursor, most_positions] = request;
    RangeSet indexed = indexed_for(reading, listing);
    check_indexed(reading, listing, request, indexed);
    const RangeSet unlinked = reading.unlinked(listing.loader->name);
    if (only_finalized) indexed.remove(unlinked);
    const auto outdated_from = cursor ? check_served(reading, listing, *cursor) : std::nullopt;

    const Position final_end = reading.final_end(listing.loader->name);
    const Range left = range_left(request, walked_range(reading, listing, request, indexed), final_end);
    const Range stored = indexed.clip(left).hull();
    const Range searched = range_to_search(request, stored, unlinked);
    Found found = reading.search(listing.table, search_of(listing, request, searched));

    Cursor past = cursor_at(reading, listing, 0, left.begin);
    past.descending = descending;
    past.origin = std::max(start.value_or(0), cursor ? cursor->origin : 0);
    past.outdated_from = outdated_from;
    // It never passes the last stored position, so that new blocks come as rows and not as a change behind it.
    if (!searched.empty())
        move_past(past, found, searched);
    else if (cursor && cursor->edge == past.edge)
        past.after = cursor->after;

    Page page{std::move(found.rows), {left.begin, std::max(left.begin, left.end)}};
    if (!descending) page.resume = past;
    if (found.has_more || searched != stored) {
        page.range = page.range.clip(past.served());
        page.next.emplace(past).resumes = false;
    }
    page.gaps.add(page.range);
    page.gaps.remove(indexed);
    if (!listing.validator) page.narrowed = reading.narrowed(*listing.loader).clip(page.range);
    page.finalized =
        page.range.empty() || (page.range.end <= final_end && (only_finalized || unlinked.clip(page.range).empty()));
    return page;
}

Page page_of(const Reading& reading, const Listing& listing, const Arguments& arguments) {
    return page_of(reading, listing, PageRequest::of(listing, arguments));
}

}  // namespace chainkeep::api
