#include "store/clickhouse/replicas.hpp"

namespace chainkeep::clickhouse {

std::string Replicas::engine() {
    const std::scoped_lock lock(mutex_);
    if (!engine_.empty()) return engine_;
    const auto rows = client_.run(
        fmt::format("SELECT engine FROM system.tables WHERE database = '{}' AND name = 'ledger'", database_));
    if (rows.empty()) throw Retryable("{} has no table {}.ledger", client_.label(), database_);
    return engine_ = rows.front().at(0);
}

bool Replicas::exist() {
    const std::string name = engine();
    return name.starts_with("Replicated") || name.starts_with("Shared");
}

void Replicas::catch_up(std::string_view table) {
    if (engine().starts_with("Replicated"))
        client_.run(fmt::format("SYSTEM SYNC REPLICA `{}`.`{}` LIGHTWEIGHT", database_, table));
}

}  // namespace chainkeep::clickhouse
