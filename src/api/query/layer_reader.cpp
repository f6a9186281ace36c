#include "api/query/layer_reader.hpp"

#include "api/query/row_json.hpp"
#include "catalogue/loaders.hpp"
#include "catalogue/network.hpp"
#include "store/state_tables.hpp"

namespace chainkeep::api {
namespace {

Refusal timeout() {
    return {504, "timeout", "the store took over {} s; ask for a smaller range", time_limit_seconds};
}

/// Coverage that is newer than `last_change` would have a cursor take its own rows for a later change. That costs a
/// client only a needless rollback, so beside a very busy writer a few tries are enough.
std::pair<uint64_t, Coverage> last_change_and_coverage(StoreReader& store) {
    uint64_t latest = store.last_change();
    for (int tries = 1;; ++tries) {
        Coverage coverage = store.coverage();
        const uint64_t before = std::exchange(latest, store.last_change());
        if (latest == before || tries == 4) return {before, std::move(coverage)};
    }
}

/// Whether a reorg or a prune has landed since `reading` began.
bool was_disturbed(const Reading& reading) {
    const StateTables& tables = state_tables(reading.store.layer());
    Match rewrites{{"kind"}};
    for (const ChangeKind kind : {ChangeKind::replaced, ChangeKind::rolled_back, ChangeKind::expired})
        rewrites.values.emplace_back(name_of(kind));
    bool found = false;
    const Search search{.range = {reading.last_change + 1, no_end}, .matches = {rewrites}};
    reading.store.find(tables.changes, search, [&](const StoredRow& row) {
        const Change change = tables.read_change(row);
        // What is replaced below finality is replaced by the same chain's rows.
        found = found || change.kind != ChangeKind::replaced || change.range.end > reading.settled_end(change.loader);
    });
    return found;
}

}  // namespace

Position Reading::settled_end(std::string_view loader) const {
    const Loader* known = catalogue.find(loader);
    const ChainLoader& chain = known != nullptr ? catalogue.chain_of(*known) : catalogue.chain();
    const auto checkpoint = checkpoint_of(chain.name(), checkpoints);
    return checkpoint && checkpoint->finalized ? *checkpoint->finalized + 1 : 0;
}

Position Reading::final_end(std::string_view loader) const {
    return back_from(settled_end(loader), catalogue.find(loader)->reach());
}

RangeSet Reading::unlinked(std::string_view loader) const {
    return unlinked_rows(catalogue, *catalogue.find(loader), coverage);
}

bool Reading::is_finalized(Position position) const {
    const std::string_view chain = catalogue.chain().name();
    return position < settled_end(chain) && !unlinked(chain).contains(position);
}

RangeSet Reading::narrowed(const LoaderInfo& loader, std::optional<uint64_t> without) const {
    RangeSet ranges = coverage.where(loader.name, [&](const Run& run) {
        const std::string filter = option_of(run.scope.options, consensus::Filters::option);
        return !filter.empty() && !(without && filters.of(filter).keeps(*without));
    });
    // Such a loader has no filter of its own, and has rows for the validators that its inputs have.
    if (catalogue.find(loader.name)->looks_back()) {
        for (const std::string_view input : loader.inputs) ranges.add(narrowed(catalogue.find(input)->info(), without));
    }
    return ranges;
}

Refusal Reading::not_indexed(const LoaderInfo& loader, Range range) const {
    const std::string subject = describe(loader.layer, range) + (range.size() == 1 ? " is" : " are");
    for (const auto& [status, reason, why] : {std::tuple(Status::expired, "expired", "it has expired"),
                                              std::tuple(Status::raw_expired, "expired", "the replies have expired"),
                                              std::tuple(Status::left_out, "left_out", "no run has asked for it")}) {
        if (!coverage.planned(loader.name, status).contains(range.begin)) continue;
        Refusal refusal(404, "not_indexed", "{} not indexed: {}", subject, why);
        refusal.details.add("reason", reason);
        return refusal;
    }
    return {404, "not_indexed", "{} not indexed", subject};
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

bool LayerReader::exists() {
    const std::scoped_lock lock(mutex_);
    if (filters_) return true;
    if (!catalogue_.get()) return false;
    if (store_.layer() == Layer::consensus) spec_ = stored_spec(store_);
    filters_ = filters_of(store_);
    return true;
}

Response LayerReader::read(const std::function<Response(const Reading&)>& reply) {
    if (!exists()) throw Refusal(404, "not_indexed", "this store has no {} layer", name_of(store_.layer()));
    for (const double deadline = steady_seconds() + time_limit_seconds; steady_seconds() < deadline;) {
        auto checkpoints = store_.checkpoints();
        auto [last_change, coverage] = last_change_and_coverage(store_);
        // It is read after the coverage, so that it knows all the definitions that the runs name.
        const auto loaders = catalogue();
        const Reading reading{store_,      *loaders,           *filters_, spec_, deadline, std::move(checkpoints),
                              last_change, std::move(coverage)};
        Response response;
        try {
            response = reply(reading);
        } catch (const Refusal& refusal) {
            response = refusal.response();
        }
        if (!was_disturbed(reading)) return response;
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
