#include "api/query/layer_reader.hpp"

#include "api/query/row_json.hpp"
#include "engine/network.hpp"
#include "engine/repair/report.hpp"
#include "store/state_tables.hpp"

namespace chainkeep::api {
namespace {

std::vector<Change> changes_after(Store& store, uint64_t id, std::vector<Match> matches = {}) {
    const StateTables& tables = state_tables(store.layer());
    std::vector<Change> changes;
    store.find(tables.changes, {.range = {id + 1, no_end}, .matches = std::move(matches)},
               [&](const StoredRow& row) { changes.push_back(tables.read_change(row)); });
    return changes;
}

Refusal timeout() {
    return {504, "timeout", "the store took over {} s; ask for a smaller range", time_limit_seconds};
}

}  // namespace

const Coverage& Reading::coverage_of(const LoaderInfo& loader) const {
    static const Coverage none;
    const auto found = moment->loaders.find(loader.name);
    return found == moment->loaders.end() ? none : *found->second;
}

Found Reading::search(const Table& table, Search search) const {
    search.seconds = deadline - steady_seconds();
    if (search.seconds <= 0) throw timeout();
    try {
        return store.search(table, std::move(search));
    } catch (const Error&) {
        if (steady_seconds() >= deadline) throw timeout();
        throw;
    }
}

std::vector<JsonObject> Reading::all_rows(const Table& table, Search search) const {
    for (std::vector<JsonObject> all;;) {
        const Found found = this->search(table, search);
        all.append_range(rows_json(found.rows));
        if (!found.has_more) return all;
        search.after = key_of(found.rows, found.rows.count - 1);
    }
}

std::vector<Change> Reading::rewrites_since(uint64_t change) const {
    const Match rewrites{{"kind"},
                         {std::string(name_of(ChangeKind::replaced)), std::string(name_of(ChangeKind::rolled_back))}};
    return changes_after(store, change, {rewrites});
}

bool LayerReader::exists() {
    const std::scoped_lock lock(mutex_);
    if (filters_) return true;
    if (!store_.info()) return false;
    if (store_.layer() == Layer::consensus) {
        spec_ = stored_spec(store_);
        if (!spec_) return false;
    }
    filters_.emplace(store_);
    return true;
}

void LayerReader::read_spans(Moment& moment, std::string_view loader, Range range) {
    auto& kept = moment.loaders[std::string(loader)];
    Coverage coverage = kept ? *kept : Coverage();
    for (RangeSet* set : {&coverage.loaded, &coverage.raw, &coverage.derived}) set->remove(range);
    for (RangeSet& set : coverage.narrowed | std::views::values) set.remove(range);
    store_.visit_spans(loader, range, [&](const Span& span) {
        if (span.status != Status::completed) return;
        (span.stage == Stage::load ? coverage.loaded : coverage.derived).add(span.range);
        if (span.scope.raw) coverage.raw.add(span.range);
        if (!span.scope.validators.empty()) coverage.narrowed[span.scope.validators].add(span.range);
    });
    kept = std::make_shared<const Coverage>(std::move(coverage));
}

std::shared_ptr<const Moment> LayerReader::first_moment() {
    Moment moment;
    const Rows last = store_.search(state_tables(store_.layer()).changes, {.descending = true, .limit = 1}).rows;
    if (last.count > 0) moment.last_change = last.columns.front().number<uint64_t>(0);
    for (const LoaderInfo* loader : begun_loaders(store_)) read_spans(moment, loader->name, all_positions);
    return std::make_shared<const Moment>(std::move(moment));
}

std::shared_ptr<const Moment> LayerReader::present() {
    std::unique_lock lock(mutex_);
    if (!moment_) moment_ = first_moment();
    const uint64_t known = moment_->last_change;
    lock.unlock();
    const std::vector<Change> changes = changes_after(store_, known);
    lock.lock();
    std::map<std::string, Range> changed;
    for (const Change& change : changes) {
        if (change.id <= moment_->last_change) continue;
        // The log tells a rollback of one stage, and the other's may go further.
        const Range range{change.range.begin, change.kind == ChangeKind::appended ? change.range.end : no_end};
        Range& hull = changed.try_emplace(change.loader, range).first->second;
        hull = hull.hull(range);
    }
    if (changed.empty()) return moment_;
    Moment next{changes.back().id, moment_->loaders};
    for (const auto& [loader, range] : changed) read_spans(next, loader, range);
    return moment_ = std::make_shared<const Moment>(std::move(next));
}

Response LayerReader::read(const std::function<Response(const Reading&)>& reply) {
    if (!exists()) throw Refusal(404, "not_indexed", "this store has no {} layer", name_of(store_.layer()));
    for (const double deadline = steady_seconds() + time_limit_seconds; steady_seconds() < deadline;) {
        const auto finalized = store_.checkpoint("blocks").and_then([](const Checkpoint& of) { return of.finalized; });
        const Reading reading{store_, *filters_, spec_, finalized, present(), deadline};
        Response response;
        try {
            response = reply(reading);
        } catch (const Refusal& refusal) {
            response = refusal.response();
        }
        // What is replaced below finality is replaced by the same chain's rows.
        const auto may_be_reorg = [&](const Change& change) {
            return change.kind == ChangeKind::rolled_back || change.range.end - 1 > finalized;
        };
        if (std::ranges::none_of(reading.rewrites_since(reading.moment->last_change), may_be_reorg)) return response;
    }
    throw timeout();
}

std::vector<std::string> key_of(const Rows& rows, size_t row) {
    std::vector<std::string> key;
    for (const std::string& name : rows.table->key) {
        const size_t index = rows.table->index_of(name);
        const Cells& cells = rows.columns[index];
        const Type type = rows.table->columns[index].type;
        key.push_back(is_text(type) ? std::string(cells.text(row))
                                    : std::to_string(type == Type::uint32 ? cells.number<uint32_t>(row)
                                                                          : cells.number<uint64_t>(row)));
    }
    return key;
}

}  // namespace chainkeep::api
