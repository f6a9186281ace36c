#include "api/query/layer_reader.hpp"

#include "api/query/row_json.hpp"
#include "catalogue/network.hpp"

namespace chainkeep::api {
namespace {

Refusal timeout() {
    return {504, "timeout", "the store took over {} s; ask for a smaller range", time_limit_seconds};
}

}  // namespace

RangeSet Reading::narrowed(const LoaderInfo& loader, std::optional<uint64_t> without) const {
    return coverage.where(loader.name, [&](const Run& run) {
        const std::string filter = option_of(run.scope.options, consensus::Filters::option);
        return !filter.empty() && !(without && filters.of(filter).keeps(*without));
    });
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
    if (catalogue_) return true;
    catalogue_ = stored_catalogue(store_);
    if (!catalogue_) return false;
    if (store_.layer() == Layer::consensus) spec_ = stored_spec(store_);
    filters_ = filters_of(store_);
    return true;
}

Response LayerReader::read(const std::function<Response(const Reading&)>& reply) {
    if (!exists()) throw Refusal(404, "not_indexed", "this store has no {} layer", name_of(store_.layer()));
    for (const double deadline = steady_seconds() + time_limit_seconds; steady_seconds() < deadline;) {
        const auto finalized =
            store_.checkpoint(catalogue_->chain().name()).and_then([](const Checkpoint& of) { return of.finalized; });
        const Reading reading{store_,    *catalogue_,          *filters_,        spec_, deadline,
                              finalized, store_.last_change(), store_.coverage()};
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
        if (std::ranges::none_of(store_.rewrites_since(reading.last_change), may_be_reorg)) return response;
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
