#include "store/clickhouse/space.hpp"

#include "codec/number.hpp"

namespace chainkeep::clickhouse {

std::vector<uint64_t> sizes_in_bytes(Client& client, const Schema& schema, const Tables& tables) {
    std::map<std::string, uint64_t> by_name;
    for (const auto& row : client.run(fmt::format(
             "SELECT name, ifNull(total_bytes, 0) FROM system.tables WHERE database = '{}_data'", schema.name())))
        by_name[row.at(0)] = parse_uint64(row.at(1));
    std::vector<uint64_t> sizes;
    sizes.reserve(tables.size());
    for (const Table* table : tables) sizes.push_back(by_name[table->name]);
    return sizes;
}

std::optional<uint64_t> free_bytes(Client& client) {
    try {
        // An object store reports the largest number that there is.
        const auto rows = client.run(
            "SELECT sum(free_space) FROM system.disks WHERE name IN (SELECT arrayJoin(disks) FROM "
            "system.storage_policies WHERE policy_name IN (SELECT value FROM system.merge_tree_settings WHERE name = "
            "'storage_policy')) HAVING count() > 0 AND max(total_space) < exp2(62)");
        return rows.empty() ? std::nullopt : std::optional(parse_uint64(rows.front().at(0)));
    } catch (const Refusal& refusal) {
        if (refusal.code != Refusal::access_denied) throw;
        return std::nullopt;
    }
}

}  // namespace chainkeep::clickhouse
