#include "api/stream/events.hpp"

#include "api/query/outdated.hpp"
#include "api/query/paging.hpp"

namespace chainkeep::api {
namespace {

Event event_of(std::string_view name, const JsonObject& data, const Cursor& cursor, const Table& table) {
    const std::string id = cursor.encode(table);
    return {fmt::format("event: {}\nid: {}\ndata: {}\n\n", name, id, data.text()), id};
}

Event progress(const Cursor& cursor, const Table& table) {
    return event_of("progress", JsonObject().add("end", cursor.edge), cursor, table);
}

Cursor first_cursor(const Reading& reading, const Listing& listing, const PageRequest& request) {
    if (request.cursor) return *request.cursor;
    const Position stored_end = indexed_for(reading, listing).hull().end;
    const Position start = request.start.value_or(
        request.only_finalized ? std::min(stored_end, reading.final_end(listing.loader->name)) : stored_end);
    return cursor_at(reading, listing, start, start);
}

}  // namespace

Event first_event(const Reading& reading, const Arguments& arguments) {
    const Listing listing = listing_of(reading, arguments);
    if (listing.loader == nullptr)
        throw Refusal(400, "bad_request", "{} has no stream, as no loader fills it", listing.table.name);
    Event event = progress(first_cursor(reading, listing, PageRequest::of(listing, arguments)), listing.table);
    event.text.insert(0, "retry: 1000\n");
    return event;
}

Event next_event(const Reading& reading, const Arguments& arguments) {
    const Listing listing = listing_of(reading, arguments);
    PageRequest request = PageRequest::of(listing, arguments);
    Cursor& cursor = request.cursor.value();
    if (const auto start = outdated_behind(reading, listing, cursor).start) {
        return event_of("rollback", JsonObject().add("start", *start),
                        cursor_at(reading, listing, cursor.origin, *start), listing.table);
    }
    // The page need not read the same changes again.
    cursor.last_change = reading.last_change;
    cursor.changed_at = 0;
    const Page page = page_of(reading, listing, request);
    const Cursor& past = page.resume.value();
    const bool has_moved = past.edge != cursor.edge;
    const bool has_news = page.rows.count > 0 || (has_moved && !page.gaps.empty());
    Event event = has_news ? event_of("rows", page.to_json(), past, listing.table) : progress(past, listing.table);
    if (!has_news && !has_moved) event.text.clear();
    event.has_more = page.next.has_value();
    return event;
}

std::string failure_event(std::string_view error_json) {
    return fmt::format("event: failure\ndata: {}\n\n", error_json);
}

}  // namespace chainkeep::api
