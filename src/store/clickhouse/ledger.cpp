#include "store/clickhouse/ledger.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/stop.hpp"
#include "codec/json.hpp"
#include "store/bookkeeping.hpp"
#include "store/lease.hpp"
#include "store/upgrade.hpp"

namespace chainkeep::clickhouse {
namespace {

/// An entry is refused after this long, well before the server can have forgotten its token.
constexpr uint64_t entry_seconds = 60;
/// A crash of the server can leave a token spent with no entry. After this long with no step, the next token is used.
constexpr double spent_token_seconds = 5;

std::string to_json(const std::vector<Mark>& marks) {
    std::vector<std::string> items;
    items.reserve(marks.size());
    for (const Mark& mark : marks)
        items.push_back(fmt::format("[{},{},{},{},{},{}]", mark.attempt, mark.range.begin, mark.range.end, mark.owner,
                                    mark.sequence, mark.seen_at));
    return fmt::format("[{}]", fmt::join(items, ","));
}

std::vector<Mark> marks_in(std::string_view json) {
    const JsonDocument document(json);
    std::vector<Mark> marks;
    for (const Json& mark : document.root().items()) {
        // Those of format 1 have four.
        const size_t parts = mark.items().size();
        if (parts != 4 && parts != 6) throw BadData("a mark has {} parts", parts);
        const auto number = [&](size_t i) { return i < parts ? parse_uint64(mark.items()[i].compact()) : 0; };
        marks.push_back({number(0), {number(1), number(2)}, number(3), number(4), number(5)});
    }
    return marks;
}

/// State tables have no other types.
std::string to_json(const Column& column, const Cells& cells, size_t row) {
    if (column.nullable && cells.present[row] == 0) return "null";
    switch (column.type) {
        case Type::boolean: return cells.number<uint8_t>(row) != 0 ? "true" : "false";
        case Type::uint32: return std::to_string(cells.number<uint32_t>(row));
        case Type::uint64: return std::to_string(cells.number<uint64_t>(row));
        case Type::timestamp: return json_string(to_iso({cells.number<int64_t>(row) / 1000}));
        default: return json_string(cells.text(row));
    }
}

/// Of several inserts with these settings, only the first counts.
Settings once_only(std::string token) {
    return {{"insert_deduplication_token", std::move(token)}, {"insert_deduplicate", "1"}, {"async_insert", "0"}};
}

}  // namespace

uint64_t Head::age_seconds(uint64_t attempt) const {
    return (now_microseconds - std::min(attempt, now_microseconds)) / 1'000'000;
}

bool Head::is_open(uint64_t attempt) const {
    return std::ranges::contains(open, attempt, &Mark::attempt);
}

void Entry::add(const Rows& rows, bool deleted) {
    const Table& table = *rows.table;
    for (size_t row = 0; row < rows.count; ++row) {
        std::string members = fmt::format(R"("entry":"{}","deleted":{:d})", table.name, deleted);
        for (size_t i = 0; i < table.columns.size(); ++i) {
            const Column& column = table.columns[i];
            const std::string value = clickhouse::to_json(column, rows.columns[i], row);
            members += fmt::format(R"(,"{}":{})", column.name, value);
            if (std::ranges::contains(table.key, column.name))
                members += fmt::format(R"(,"{}_key":{})", column.type == Type::text ? "text" : "number", value);
        }
        rows_.push_back(std::move(members));
    }
}

std::string Entry::to_json() const {
    const std::string stamp = fmt::format(R"("sequence":{},"written_at":{},"deadline":{})", head.sequence + 1,
                                          head.now_microseconds, head.now_microseconds / 1'000'000 + entry_seconds);
    std::string json = fmt::format(
        R"({{"entry":"head","value":"{}",{},"last_attempt":{},"last_change":{},"last_reorg":{},"open_attempts":{},"superseded":{}}})",
        format_version, stamp, head.last_attempt, head.last_change, head.last_reorg, clickhouse::to_json(head.open),
        clickhouse::to_json(head.superseded));
    for (const std::string& members : rows_) json += fmt::format("\n{{{},{}}}", stamp, members);
    return json;
}

Head Ledger::head() const {
    // One query reads the head and the format's row of `store_info`, so that both are of one moment.
    const auto row =
        client_
            .run(fmt::format(
                "WITH (entry = 'head', sequence) AS newest SELECT max(sequence), argMax(last_attempt, newest), "
                "argMax(last_change, newest), argMax(last_reorg, newest), argMax(open_attempts, newest), "
                "argMax(superseded, newest), greatest(toUInt64(toUnixTimestamp64Micro(now64(6))), max(written_at) + "
                "1), "
                "toUInt64OrZero(argMaxIf(value, sequence, entry != 'head')) "
                "FROM {} WHERE entry = 'head' OR (entry = 'store_info' AND text_key = 'format_version')",
                schema_.ledger()))
            .at(0);
    Head head{parse_uint64(row.at(0)), parse_uint64(row.at(1)), parse_uint64(row.at(2)), parse_uint64(row.at(3)),
              marks_in(row.at(4)),     marks_in(row.at(5)),     parse_uint64(row.at(6)), parse_uint64(row.at(7))};
    for (Mark& mark : head.superseded) {
        if (mark.seen_at == 0) mark.seen_at = head.now_microseconds;
    }
    return head;
}

Head Ledger::latest_head() const {
    replicas_.catch_up("ledger");
    Head latest = head();
    // A replica fetches parts in any order, so a head that has just come may be there before earlier entries.
    replicas_.catch_up("ledger");
    return latest;
}

void Ledger::check_deduplication() const {
    // The first row takes the place of an earlier trial's. The second must not land.
    const uint64_t trial = random_id();
    for (const uint64_t key : {uint64_t{0}, trial}) {
        client_.run(fmt::format("INSERT INTO {} (entry, number_key, deadline) VALUES ('trial', {}, {})",
                                schema_.ledger(), key, no_end),
                    once_only(fmt::format("trial {}", trial)));
    }
    if (client_.run(fmt::format("SELECT 1 FROM {} WHERE entry = 'trial' AND number_key = {}", schema_.ledger(), trial))
            .empty())
        return;
    throw Error(
        "{} does not deduplicate inserts into {}, so two workers could undo each other's commits; set "
        "deduplicate_insert = 'enable' for this user, and leave the table's deduplication window on",
        client_.label(), schema_.ledger());
}

void Ledger::update(const std::function<bool(Entry&)>& change) {
    const std::scoped_lock lock(mutex_);
    // Every writer tries a step's tokens in the same order, and passes one only when it has seen it lead nowhere.
    std::optional<uint64_t> offered;
    uint64_t token = 0;
    double token_since = 0;
    const auto step = [&] {
        Entry entry(latest_head());
        const uint64_t sequence = entry.head.sequence;
        if (offered != sequence) {
            token = 0;
            token_since = 0;
        }
        if (!change(entry)) return false;
        Settings settings = once_only(fmt::format("{}.{}", sequence + 1, token));
        settings.insert({{"input_format_parallel_parsing", "0"}, {"date_time_input_format", "best_effort"}});
        client_.insert(fmt::format("INSERT INTO {} FORMAT JSONEachRow", schema_.ledger()), entry.to_json(), settings);
        if (std::exchange(offered, sequence) != sequence) return true;
        if (token_since == 0) token_since = steady_seconds();
        sleep_seconds(0.05, client_.retries().stop());
        if (steady_seconds() > token_since + spent_token_seconds && latest_head().sequence == sequence) {
            ++token;
            token_since = 0;
        }
        return true;
    };
    while (client_.retries().run(step)) {
    }
}

void Ledger::select(const Table& table, std::string_view clauses, const RowVisitor& visit) const {
    client_.select(fmt::format("SELECT {} FROM {} FINAL WHERE entry = '{}' {}", readable_columns(table),
                               schema_.ledger(), table.name, clauses),
                   table, visit);
}

std::vector<Setting> Ledger::settings() const {
    std::vector<Setting> found;
    select(tables_.store_info, "", [&](const StoredRow& row) { found.push_back(read_setting(row)); });
    return found;
}

std::vector<Checkpoint> Ledger::checkpoints() const {
    std::vector<Checkpoint> found;
    select(tables_.checkpoints, "", [&](const StoredRow& row) { found.push_back(tables_.read_checkpoint(row)); });
    return found;
}

void Ledger::select_spans(std::string_view loader, Stage stage, Range range, uint64_t chunk_size,
                          const RowVisitor& visit) const {
    select(tables_.spans(stage),
           fmt::format("AND text_key = {} AND number_key >= {} AND number_key < {} AND {} >= {} ORDER BY number_key",
                       literal(span_owner(loader, stage)), cell_of(range.begin, chunk_size).begin, range.end,
                       tables_.end_column, range.begin),
           visit);
}

std::optional<Span> Ledger::last_completed(std::string_view loader, Stage stage, Position below) const {
    std::optional<Span> found;
    select(
        tables_.spans(stage),
        fmt::format("AND text_key = {} AND number_key < {} AND status = 'completed' ORDER BY number_key DESC LIMIT 1",
                    literal(span_owner(loader, stage)), below),
        [&](const StoredRow& row) { found = tables_.read_span(stage, row); });
    return found;
}

bool Ledger::record(const Commit& commit, uint64_t chunk_size, Entry& entry) const {
    check_format(entry.head.format);
    const SpanReader read = [&](Range range) {
        std::vector<Span> spans;
        for (const Stage stage : stages) {
            select_spans(commit.loader->name, stage, range, chunk_size,
                         [&](const StoredRow& row) { spans.push_back(tables_.read_span(stage, row)); });
        }
        return spans;
    };
    const auto old = checkpoint_of(commit.loader->name, checkpoints());
    Bookkeeping books = book(commit, read, old, chunk_size);
    if (books.spans == books.spans_before && books.checkpoint == old && books.changes.empty()) return false;

    for (const Stage stage : stages) {
        const std::vector<Span> kept = books.spans_of(stage);
        std::vector<Span> dropped = books.spans_before;
        std::erase_if(dropped, [&](const Span& span) {
            return span.stage != stage ||
                   std::ranges::contains(kept, span.range.begin, [](const Span& other) { return other.range.begin; });
        });
        entry.put(tables_.spans(stage).rows_of(kept));
        entry.erase(tables_.spans(stage).rows_of(dropped));
    }
    entry.put(tables_.checkpoints.rows_of(std::span(&books.checkpoint, 1)));
    for (Change& change : books.changes) change.id = ++entry.head.last_change;
    entry.put(tables_.changes.rows_of(books.changes));
    if (auto reorg = commit.reorg) {
        reorg->id = ++entry.head.last_reorg;
        entry.put(tables_.reorgs.rows_of(std::span(&*reorg, 1)));
    }
    return true;
}

}  // namespace chainkeep::clickhouse
