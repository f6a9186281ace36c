#include "store/store.hpp"

#include <map>

#include "codec/number.hpp"
#include "codec/text.hpp"
#include "store/clickhouse/clickhouse_store.hpp"
#include "store/parquet/parquet_store.hpp"
#include "store/postgres/postgres_store.hpp"
#include "store/upgrade.hpp"

namespace chainkeep {

std::optional<StoreInfo> Store::info() {
    const std::vector<Setting> stored = settings();
    std::map<std::string, std::string> values(stored.begin(), stored.end());
    if (values.empty()) return std::nullopt;
    const uint64_t format = format_in(stored);
    if (format > format_version) {
        throw Error("the store at {} has format {}, and this chainkeep reads up to format {}; upgrade chainkeep",
                    location(), format, format_version);
    }
    if (!values.contains("network_id")) return std::nullopt;
    return StoreInfo{values["network_id"], values["network_name"], parse_uint64(values["chunk_size"])};
}

void Store::migrate(const Tables& tables, const std::optional<StoreInfo>& wanted) {
    info();  // Refuses a newer format, or a folder that is not ours, before anything is written.
    upgrade(*this, upgradable(), tables);
    std::vector<Setting> settings{{"format_version", std::to_string(format_version)}};
    if (wanted) {
        settings.insert(settings.end(), {{"chunk_size", std::to_string(wanted->chunk_size)},
                                         {"network_id", wanted->network_id},
                                         {"network_name", wanted->network_name}});
    }
    create(tables, settings);
}

bool Store::needs_upgrade() {
    return is_upgrade_due(settings());
}

Found Store::search(const Table& table, Search search) {
    struct Enough {};
    Found found{Rows(table)};
    const size_t limit = search.limit;
    if (limit != no_end) ++search.limit;
    if (table.has_ranges() && !search.after.empty()) {
        const Position last = parse_uint64(search.after.front());
        search.range = search.range.clip(search.descending ? Range{0, last + 1} : Range{last, no_end});
    }
    if (search.range.empty()) return found;
    try {
        find(table, search, [&](const StoredRow& row) {
            // A database's own limit ends its reply, which keeps the connection.
            if (std::exchange(found.has_more, found.rows.count == limit || found.rows.size_bytes() > Found::most_bytes))
                throw Enough();
            if (!found.has_more) found.rows.append(row);
        });
    } catch (const Enough&) {
        return found;
    }
    return found;
}

uint64_t Store::chunk_size() {
    if (chunk_size_ == 0) chunk_size_ = info().value().chunk_size;
    return chunk_size_;
}

std::vector<Span> Store::spans(std::string_view loader, Range range) {
    std::vector<Span> found;
    visit_spans(loader, range, [&](const Span& span) { found.push_back(span); });
    return found;
}

std::unique_ptr<Store> open_store(const StoreOptions& options, Layer layer) {
    const std::string& location = options.location;
    if (location.empty()) throw UsageError("--store is empty; give a folder or a database's URL");
    const std::string scheme = to_lower(location.substr(0, location.find(':')));
    if (scheme == "postgres" || scheme == "postgresql" || scheme == "clickhouse" || scheme == "clickhouses") {
        // It would else become a folder, perhaps with a password in its name.
        if (!location.starts_with(scheme + "://")) throw UsageError("a database's --store starts with {}://", scheme);
        return scheme.starts_with("postgres") ? open_postgres_store(options, layer)
                                              : open_clickhouse_store(options, layer);
    }
    if (location.contains("://")) throw UsageError("--store takes a folder, postgres://... or clickhouse://...");
    return open_parquet_store(options, layer);
}

}  // namespace chainkeep
