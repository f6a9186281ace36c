#include "store/store.hpp"

#include <map>

#include "codec/text.hpp"
#include "store/clickhouse/clickhouse_store.hpp"
#include "store/parquet/parquet_store.hpp"
#include "store/postgres/postgres_store.hpp"
#include "store/upgrade.hpp"

namespace chainkeep {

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
