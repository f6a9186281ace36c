#include "api/query/page.hpp"

#include "api/query/row_json.hpp"
#include "store/search.hpp"
#include "table/csv.hpp"

namespace chainkeep::api {

JsonObject Page::to_json() const {
    const auto encoded = [&](const Cursor& cursor) { return cursor.encode(*rows.table); };
    return JsonObject()
        .add("data", rows_json(rows))
        .add("finalized", finalized)
        .add("range", rows.table->by_position ? std::optional(range) : std::nullopt)
        .add("gaps", gaps)
        .add("narrowed", narrowed)
        .add("next_cursor", next.transform(encoded))
        .add("resume_cursor", resume.transform(encoded));
}

Response Page::to_response(Format format) const {
    if (format == Format::json) return {.body = to_json().text()};
    Response response{.content_type = std::string(media_type_of(format))};
    if (format == Format::arrow) {
        response.body = to_arrow_stream(rows);
    } else {
        response.content_type += "; charset=utf-8";
        response.body = csv_header(*rows.table);
        append_csv(rows, response.body);
    }
    response.headers = {{"X-Finalized", chainkeep::to_json(finalized)},
                        {"X-Gaps", chainkeep::to_json(gaps)},
                        {"X-Narrowed", chainkeep::to_json(narrowed)}};
    if (rows.table->by_position) response.headers["X-Range"] = chainkeep::to_json(range);
    if (next) response.headers["X-Next-Cursor"] = next->encode(*rows.table);
    if (resume) response.headers["X-Resume-Cursor"] = resume->encode(*rows.table);
    return response;
}

}  // namespace chainkeep::api
