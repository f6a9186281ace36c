#include "store/clickhouse/ledger.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/stop.hpp"
#include "codec/json.hpp"
#include "store/expiry.hpp"
#include "store/lease.hpp"

namespace chainkeep::clickhouse {
namespace {

/// An entry is refused after this long, well before the server can have forgotten its token.
constexpr uint64_t entry_seconds = 60;
/// A crash of the server can leave a token spent with no entry. After this long with no step, the next token is used.
constexpr double spent_token_seconds = 5;

constexpr size_t parts_of_cutoff = 9;

std::string to_json(const std::vector<Mark>& marks, const std::vector<Cutoff>& cutoffs = {}) {
    std::vector<std::string> items;
    items.reserve(marks.size() + cutoffs.size());
    for (const Mark& mark : marks)
        items.push_back(fmt::format("[{},{},{},{},{},{}]", mark.attempt, mark.range.begin, mark.range.end, mark.owner,
                                    mark.sequence, mark.seen_at));
    for (const Cutoff& cutoff : cutoffs)
        items.push_back(fmt::format("[0,{},{},{},{},{},{},{:d},{:d}]", cutoff.range.begin, cutoff.range.end,
                                    cutoff.last_attempt, cutoff.sequence, cutoff.seen_at, cutoff.subject,
                                    std::to_underlying(cutoff.kind), cutoff.is_refilled));
    return fmt::format("[{}]", fmt::join(items, ","));
}

void read_marks(std::string_view json, std::vector<Mark>& marks, std::vector<Cutoff>& cutoffs) {
    const JsonDocument document(json);
    for (const Json& mark : document.root().items()) {
        // Those of format 1 have four.
        const size_t parts = mark.items().size();
        if (parts != 4 && parts != 6 && parts != parts_of_cutoff) throw BadData("a mark has {} parts", parts);
        const auto number = [&](size_t i) { return i < parts ? parse_uint64(mark.items()[i].compact()) : 0; };
        const Range range{number(1), number(2)};
        if (parts == parts_of_cutoff) {
            cutoffs.push_back({static_cast<Cutoff::Kind>(number(7)), number(6), range, number(3), number(4), number(5),
                               number(8) != 0});
        } else {
            marks.push_back({number(0), range, number(3), number(4), number(5)});
        }
    }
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

void Entry::add(const Rows& rows, Effect effect) {
    const Table& table = *rows.table;
    for (size_t row = 0; row < rows.count; ++row) {
        std::string members = fmt::format(R"("entry":"{}","deleted":{:d})", table.name, effect == Effect::erase);
        std::vector<std::string_view> text_key;
        for (size_t i = 0; i < table.columns.size(); ++i) {
            const Column& column = table.columns[i];
            const std::string value = clickhouse::to_json(column, rows.columns[i], row);
            members += fmt::format(R"(,"{}":{})", column.name, value);
            if (!std::ranges::contains(table.key, column.name)) continue;
            if (column.type == Type::text) {
                text_key.push_back(rows.columns[i].text(row));
            } else {
                members += R"(,"number_key":)" + value;
            }
        }
        members += R"(,"text_key":)" + json_string(fmt::to_string(fmt::join(text_key, " ")));
        rows_.push_back(std::move(members));
    }
}

void Entry::cut_off(const Bookkeeping& books, uint64_t chunk_size) {
    const auto hide = [&](Cutoff::Kind kind, std::string_view name, Range range) {
        head.cutoffs.push_back({kind, subject_of(name), range, head.last_attempt, head.sequence + 1});
    };
    for (const Clear& step : books.cleared) {
        if (step.why == Clear::Why::stale) continue;
        for (const Table* table : step.tables()) hide(Cutoff::Kind::rows, table->name, step.range);
        // Rows that are on their way there would be hidden too, so their writer has to start again.
        for (Mark& mark : head.open) {
            if (mark.range.overlaps(step.range)) mark.sequence = head.sequence + 1;
        }
    }
    for (const ExpiredChunks& chunks : expired_chunks(books, chunk_size))
        hide(chunks.why == Clear::Why::expired ? Cutoff::Kind::chunks : Cutoff::Kind::raw_kept, chunks.loader,
             chunks.range);
}

void Entry::record(Bookkeeping books, const StateTables& tables, uint64_t chunk_size) {
    cut_off(books, chunk_size);
    // A row that is put must not also be erased, as the two would have one version.
    const auto replace = [this](const auto& table, auto before, const auto& after) {
        std::set<std::tuple<std::string, Stage, Position>> keys;
        for (const Run& run : after) keys.emplace(run.loader, run.stage, run.range.begin);
        std::erase_if(before, [&](const Run& run) { return keys.contains({run.loader, run.stage, run.range.begin}); });
        put(table.rows_of(after));
        erase(table.rows_of(before));
    };
    for (const auto& [window, stage] : std::views::cartesian_product(books.windows, stages))
        replace(tables.spans(stage), of_stage(window.before, stage), of_stage(window.after, stage));
    replace(tables.coverage, books.coverage_before.runs_not_in(books.coverage),
            books.coverage.runs_not_in(books.coverage_before));
    put(tables.checkpoints.rows_of(books.moved_checkpoints()));
    for (Change& change : books.changes) change.id = ++head.last_change;
    put(tables.changes.rows_of(books.changes));
    for (Reorg& reorg : books.reorgs) reorg.id = ++head.last_reorg;
    put(tables.reorgs.rows_of(books.reorgs));
}

std::string Entry::to_json() const {
    const std::string stamp = fmt::format(R"("sequence":{},"written_at":{},"deadline":{})", head.sequence + 1,
                                          head.now_microseconds, head.now_microseconds / 1'000'000 + entry_seconds);
    std::string json = fmt::format(
        R"({{"entry":"head","value":"{}",{},"last_attempt":{},"last_change":{},"last_reorg":{},"open_attempts":{},"superseded":{}}})",
        format_version, stamp, head.last_attempt, head.last_change, head.last_reorg, clickhouse::to_json(head.open),
        clickhouse::to_json(head.superseded, head.cutoffs));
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
    const auto number = [&](size_t i) { return parse_uint64(row.at(i)); };
    Head head{number(0), number(1), number(2), number(3), {}, {}, number(6), number(7)};
    read_marks(row.at(4), head.open, head.cutoffs);
    read_marks(row.at(5), head.superseded, head.cutoffs);
    for (Cutoff& cutoff : head.cutoffs) {
        if (cutoff.seen_at == 0) cutoff.seen_at = head.now_microseconds;
    }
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
    client_.select(fmt::format("{} {}", schema_.state_rows(table, Schema::Form::readable), clauses), table, visit);
}

std::vector<Setting> Ledger::settings() const {
    std::vector<Setting> found;
    select(tables_.store_info, "", [&](const StoredRow& row) { found.push_back(read_setting(row)); });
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

}  // namespace chainkeep::clickhouse
