#include "store/clickhouse/archive.hpp"

#include "codec/number.hpp"

namespace chainkeep::clickhouse {

Archive::Archive(const StoreOptions& options) : client_(options, Client::Role::archive) {
    if (client_.database().empty() || !is_plain_name(client_.database()))
        throw UsageError("--from must end in the name of beacon-indexer's database, of letters, digits and _");
}

bool Archive::is_at(const StoreOptions& options) {
    if (Client(options, Client::Role::archive).database().empty()) return false;
    Archive archive(options);
    return !archive.has("store_info") && (archive.has("raw_genesis") || archive.has("raw_blocks"));
}

std::string Archive::location() const {
    return fmt::format("{} (database {})", client_.label(), client_.database());
}

std::string Archive::qualified(std::string_view table) const {
    return fmt::format("`{}`.`{}`", client_.database(), table);
}

std::vector<std::vector<std::string>> Archive::ask(const std::string& sql) {
    return client_.retries().run([&] { return client_.run(sql); });
}

bool Archive::has(std::string_view table) {
    return !ask(fmt::format("SELECT 1 FROM system.tables WHERE database = '{}' AND name = '{}'", client_.database(),
                            table))
                .empty();
}

std::string Archive::newest_payload(std::string_view table) {
    if (has(table)) {
        auto rows =
            ask(fmt::format("SELECT toString(payload) FROM {} ORDER BY retrieved_at DESC LIMIT 1", qualified(table)));
        if (!rows.empty()) return std::move(rows.front().at(0));
    }
    throw Error("{} has no rows in {}; is it beacon-indexer's database?", location(), table);
}

Range Archive::slots_of(std::string_view table) {
    if (!has(table)) return {};
    const auto row = ask(fmt::format("SELECT min(slot), max(slot), count() FROM {}", qualified(table))).at(0);
    if (row.at(2) == "0") return {};
    return {parse_uint64(row.at(0)), std::min(parse_uint64(row.at(1)), no_end - 1) + 1};
}

Range Archive::around(std::string_view table, Range range, size_t count) {
    // Further than this, a reply cannot be a neighbour in the chain.
    constexpr uint64_t reach = 8192;
    const std::string sql = fmt::format(
        "(SELECT DISTINCT slot FROM {0} WHERE slot >= {1} AND slot < {2} ORDER BY slot DESC LIMIT {5}) UNION ALL "
        "(SELECT DISTINCT slot FROM {0} WHERE slot >= {3} AND slot < {4} ORDER BY slot LIMIT {5})",
        qualified(table), back_from(range.begin, reach), range.begin, range.end, range.end + reach, count);
    for (const auto& row : ask(sql)) range = range.hull({parse_uint64(row.at(0)), parse_uint64(row.at(0)) + 1});
    return range;
}

void Archive::visit(std::string_view table, Range range, Payloads payloads,
                    const std::function<void(const Reply&)>& visit) {
    static const Table columns{.columns = {{"slot"}, {"id"}, {"payload"}}};
    const std::string sql = fmt::format(
        "SELECT slot, payload_hash, {} FROM {} WHERE slot >= {} AND slot < {} ORDER BY slot, retrieved_at DESC, "
        "payload_hash LIMIT 1 BY slot, payload_hash",
        payloads == Payloads::with ? "payload" : "''", qualified(table), range.begin, range.end);
    client_.select(sql, columns, [&](const StoredRow& row) {
        visit({row.number("slot"), std::string(row.text("id")), row.text("payload")});
    });
}

void Archive::stream(std::string_view table, const Reply& reply, const std::function<void(std::string_view)>& feed) {
    client_.stream(fmt::format("SELECT payload FROM {} WHERE slot = {} AND payload_hash = {} LIMIT 1 FORMAT RawBLOB",
                               qualified(table), reply.slot, literal(reply.id)),
                   feed);
}

}  // namespace chainkeep::clickhouse
