#include "memory_store.hpp"

#include <stdexcept>
#include <utility>

#include <fmt/ranges.h>

#include "store/expiry.hpp"
#include "store/state_tables.hpp"
#include "store/text_row.hpp"

namespace chainkeep::test {
namespace {

using TextCells = std::vector<std::optional<std::string>>;

std::optional<std::string> text_of(const Column& column, const Cells& cells, size_t row) {
    if (column.nullable && cells.present[row] == 0) return std::nullopt;
    if (is_text(column.type)) return std::string(cells.text(row));
    switch (column.type) {
        case Type::boolean: return std::to_string(cells.number<uint8_t>(row));
        case Type::uint32: return std::to_string(cells.number<uint32_t>(row));
        case Type::uint64: return std::to_string(cells.number<uint64_t>(row));
        case Type::timestamp: return std::to_string(cells.number<int64_t>(row) / 1000);
        default: throw std::logic_error("a store in memory cannot keep the column " + column.name);
    }
}

TextCells cells_of(const Rows& rows, size_t row) {
    TextCells cells;
    cells.reserve(rows.columns.size());
    for (size_t i = 0; i < rows.columns.size(); ++i)
        cells.push_back(text_of(rows.table->columns[i], rows.columns[i], row));
    return cells;
}

TextRow row_of(const Table& table, const TextCells& cells) {
    TextRow row(table);
    row.cells.assign(cells.begin(), cells.end());
    return row;
}

bool matches(const StoredRow& row, const Match& match) {
    return std::ranges::any_of(match.columns, [&](const std::string& column) {
        return std::ranges::contains(match.values, row.text(column));
    });
}

struct StepName {
    std::string operator()(const Replace& step) const { return fmt::format("replace {}", step.loader->name); }
    std::string operator()(const Clear& step) const { return fmt::format("clear {}", step.loader->name); }
    std::string operator()(const Ask& step) const { return fmt::format("ask {}", step.loader); }
    std::string operator()(const MarkUndone& step) const { return fmt::format("mark {}", step.loader->name); }
    std::string operator()(const MoveStart& step) const { return fmt::format("start {}", step.loader); }
    std::string operator()(const Finalize& step) const { return fmt::format("finalize {}", step.loader); }
    std::string operator()(const MarkLinked& step) const { return fmt::format("link {}", step.loader); }
    std::string operator()(const Recount& /*step*/) const { return "recount"; }
};

}  // namespace

class MemoryStore::MemoryDraft : public Draft {
  public:
    explicit MemoryDraft(MemoryStore& store) : store_(store) {}

    void add(const Rows& rows) override { rows_.push_back(rows); }

    void commit(const Commit& commit) override {
        std::vector<std::string> steps;
        steps.reserve(commit.steps.size());
        for (const CommitStep& step : commit.steps) steps.push_back(std::visit(StepName(), step));
        if (store_.meanwhile_ && std::ranges::contains(steps, store_.paused_step_))
            std::exchange(store_.meanwhile_, nullptr)();
        const std::string description = fmt::format("{}", fmt::join(steps, ", "));
        try {
            store_.land(commit, rows_);
        } catch (const Conflict&) {
            store_.refused.push_back(description);
            throw;
        }
        store_.commits.push_back(description);
    }

  private:
    MemoryStore& store_;
    std::vector<Rows> rows_;
};

MemoryStore::MemoryStore(Layer layer, uint64_t chunk_size) : layer_(layer), grid_(chunk_size) {}

void MemoryStore::pause_before(std::string step, std::function<void()> meanwhile) {
    paused_step_ = std::move(step);
    meanwhile_ = std::move(meanwhile);
}

void MemoryStore::pad(const LoaderInfo& loader, Range range, std::function<Edges(Range)> edges_of) {
    const std::string name(loader.name);
    KeptSpans& kept = spans_[name];
    kept.pattern = {{name, Stage::load, range, Status::completed, {.raw = loader.raw != nullptr}},
                    {name, Stage::transform, range, Status::completed, {.derived = true}, loader.version}};
    kept.padded.add(range);
    kept.edges_of = std::move(edges_of);
    for (const Table* table : loader.tables()) tables_[table->name].padded.add(range);

    const StateTables& state = state_tables(layer_);
    Coverage wider = coverage();
    for (const Run& run : kept.pattern) wider.add(run);
    rewrite(state.coverage.rows_of(wider.runs()));
    const uint64_t first_change = last_change_ + 1;
    last_change_ += range.size() / grid_;
    tables_[state.changes.name].padded.add({first_change, last_change_ + 1});
}

Values MemoryStore::values(const std::string& table, std::string_view column) const {
    Values found;
    if (!tables_.contains(table)) return found;
    const KeptTable& kept = tables_.at(table);
    for (const auto& [position, cells] : kept.rows)
        found.emplace_back(position, row_of(*kept.table, cells).text(column));
    return found;
}

void MemoryStore::find(const Table& table, const Search& search, const RowVisitor& visit) {
    if (!search.after.empty()) refuse("a search after a key");
    ++cost.operations;
    const StateTables& state = state_tables(layer_);
    for (const Stage stage : stages) {
        if (table.name != state.spans(stage).name) continue;
        // Only a recount reads spans as rows, so they are made for it.
        tables_.erase(table.name);
        for (const auto& [loader, unused] : spans_)
            insert(state.spans(stage).rows_of(spans_of(loader, stage, all_positions)));
    }

    uint64_t& rows_read = table.by_position ? cost.data_rows : cost.state_rows;
    const KeptTable& kept = tables_[table.name];
    std::vector<const TextCells*> in_range;
    for (auto row = kept.rows.lower_bound(search.range.begin); row != kept.rows.end() && row->first < search.range.end;
         ++row)
        in_range.push_back(&row->second);
    if (search.descending) std::ranges::reverse(in_range);
    size_t left = search.limit;
    for (const TextCells* cells : in_range) {
        ++rows_read;
        const TextRow row = row_of(*kept.table, *cells);
        if (!std::ranges::all_of(search.matches, [&](const Match& match) { return matches(row, match); })) continue;
        visit(row);
        if (--left == 0) return;
    }
    rows_read += std::min<uint64_t>(left, kept.padded.clip(search.range).size());
}

void MemoryStore::visit_spans(const LoaderInfo& loader, Range range, const SpanVisitor& visit) {
    ++cost.operations;
    for (const Stage stage : stages) {
        for (const Span& span : spans_of(std::string(loader.name), stage, range)) {
            ++cost.state_rows;
            visit(span);
        }
    }
}

std::vector<Setting> MemoryStore::settings() {
    ++cost.operations;
    return {{"format_version", std::to_string(format_version)},
            {"chunk_size", std::to_string(grid_)},
            {"network_id", "1"},
            {"network_name", "toy"}};
}

Claims MemoryStore::claims(std::string_view /*loader*/) {
    ++cost.operations;
    return {};
}

std::unique_ptr<Draft> MemoryStore::draft() {
    return std::make_unique<MemoryDraft>(*this);
}

std::unique_ptr<Claim> MemoryStore::claim(std::string_view /*loader*/, Range /*range*/) {
    ++cost.operations;
    return std::make_unique<Claim>();
}

void MemoryStore::refuse(std::string_view what) {
    throw std::logic_error(fmt::format("a store in memory does not support {}", what));
}

void MemoryStore::land(const Commit& commit, const std::vector<Rows>& drafted) {
    ++cost.operations;
    Bookkeeping books = book(commit, *this, grid_);

    for (const Clear& step : books.cleared) erase(step.tables(), step.range);
    if (const Replace* step = commit.replacement()) erase(step->tables(), step->range);
    for (const Rows& rows : drafted) insert(rows);

    for (const Bookkeeping::Window& window : books.windows) {
        KeptSpans& kept = spans_[std::string(window.loader)];
        kept.padded.remove(window.range);
        std::erase_if(kept.spans, [&](const Span& span) { return span.range.overlaps(window.range); });
        kept.spans.append_range(window.after);
    }
    for (const ExpiredChunks& chunks : expired_chunks(books, grid_)) {
        KeptSpans& kept = spans_[std::string(chunks.loader)];
        if (chunks.why == Clear::Why::raw_expired && !kept.padded.clip(chunks.range).empty())
            refuse("padding without its replies");
        kept.padded.remove(chunks.range);
        chunks.apply_to(kept.spans);
    }
    for (Change& change : books.changes) change.id = ++last_change_;
    for (Reorg& reorg : books.reorgs) reorg.id = ++last_reorg_;
    const StateTables& state = state_tables(layer_);
    rewrite(state.coverage.rows_of(books.coverage.runs()));
    rewrite(state.checkpoints.rows_of(books.checkpoints));
    insert(state.changes.rows_of(books.changes));
    insert(state.reorgs.rows_of(books.reorgs));
}

void MemoryStore::insert(const Rows& rows) {
    KeptTable& kept = tables_[rows.table->name];
    kept.table = rows.table;
    for (size_t row = 0; row < rows.count; ++row)
        kept.rows.emplace(rows.table->has_ranges() ? rows.columns.front().number<Position>(row) : 0,
                          cells_of(rows, row));
}

void MemoryStore::rewrite(const Rows& rows) {
    tables_.erase(rows.table->name);
    insert(rows);
}

void MemoryStore::erase(const Tables& tables, Range range) {
    for (const Table* table : tables) {
        KeptTable& kept = tables_[table->name];
        kept.rows.erase(kept.rows.lower_bound(range.begin), kept.rows.lower_bound(range.end));
        kept.padded.remove(range);
    }
}

std::vector<Span> MemoryStore::spans_of(const std::string& loader, Stage stage, Range range) const {
    std::vector<Span> found;
    if (!spans_.contains(loader)) return found;
    const KeptSpans& kept = spans_.at(loader);
    for (const Range padded : kept.padded.clip(range).ranges()) {
        for (const Range chunk : split_on_grid(cells_over(padded, grid_), grid_))
            found.emplace_back(kept.pattern.at(std::to_underlying(stage)), kept.edges_of(chunk)).range = chunk;
    }
    for (const Span& span : kept.spans) {
        if (span.stage == stage && span.range.overlaps(range)) found.push_back(span);
    }
    std::ranges::sort(found, {}, [](const Span& span) { return span.range.begin; });
    return found;
}

}  // namespace chainkeep::test
