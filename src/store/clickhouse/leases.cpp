#include "store/clickhouse/leases.hpp"

#include "codec/number.hpp"

namespace chainkeep::clickhouse {
namespace {

/// `text` as a cell of TabSeparated.
std::string escaped(std::string_view text) {
    std::string cell;
    for (const char character : text) {
        const size_t which = std::string_view("\\\t\n\r").find(character);
        if (which != std::string_view::npos) cell += '\\';
        cell += which == std::string_view::npos ? character : "\\tnr"[which];
    }
    return cell;
}

}  // namespace

std::vector<std::pair<uint64_t, Range>> live_leases(Client& client, const Schema& schema, std::string_view loader,
                                                    Range range) {
    const std::string sql = fmt::format(
        "SELECT id, begin, end FROM {} WHERE at > now64(6) - INTERVAL {} SECOND AND loader = {} AND begin < {} AND end "
        "> {} "
        "GROUP BY id, begin, end HAVING NOT max(released) ORDER BY min(at), id",
        schema.leases(), lease_seconds, literal(loader), range.end, range.begin);
    std::vector<std::pair<uint64_t, Range>> leases;
    for (const auto& row : client.retries().run([&] { return client.run(sql); })) {
        leases.emplace_back(parse_uint64(row.at(0)), Range{parse_uint64(row.at(1)), parse_uint64(row.at(2))});
    }
    return leases;
}

bool has_live_leases(Client& client, const Schema& schema) {
    const std::string sql = fmt::format(
        "SELECT id FROM {} WHERE at > now64(6) - INTERVAL {} SECOND AND begin < end GROUP BY id HAVING NOT "
        "max(released)",
        schema.leases(), lease_seconds);
    return !client.retries().run([&] { return client.run(sql); }).empty();
}

std::vector<std::string> live_notices(Client& client, const Schema& schema) {
    const std::string sql = fmt::format(
        "SELECT loader FROM {} WHERE at > now64(6) - INTERVAL {} SECOND AND startsWith(loader, '{}') GROUP BY id, "
        "loader HAVING NOT max(released)",
        schema.leases(), lease_seconds, notice_mark);
    const auto rows = client.retries().run([&] { return client.run(sql); });
    std::vector<std::string> found;
    found.reserve(rows.size());
    for (const auto& row : rows) found.push_back(row.at(0).substr(notice_mark.size()));
    return found;
}

RangeSet expired_leases(Client& client, const Schema& schema, std::string_view loader) {
    const std::string sql = fmt::format(
        "SELECT begin, end FROM {} WHERE loader = {} GROUP BY id, begin, end HAVING NOT max(released) AND max(at) <= "
        "now64(6) - INTERVAL {} SECOND",
        schema.leases(), literal(loader), lease_seconds);
    RangeSet ranges;
    for (const auto& row : client.retries().run([&] { return client.run(sql); }))
        ranges.add({parse_uint64(row.at(0)), parse_uint64(row.at(1))});
    return ranges;
}

Leases::Leases(Client& client, const Schema& schema)
    : client_(client), schema_(schema), heartbeat_([this] {
          // Under the lock, so that no renewal comes after its lease's release.
          const std::scoped_lock lock(mutex_);
          std::string rows;
          for (const auto& [id, row] : held_) rows += row + "\t0\n";
          if (!rows.empty()) log(rows);
      }) {}

void Leases::log(const std::string& rows) {
    client_.insert(
        fmt::format("INSERT INTO {} (id, loader, begin, end, released) FORMAT TabSeparated", schema_.leases()), rows,
        {});
}

std::unique_ptr<Claim> Leases::take(uint64_t id, std::string_view loader, Range range) {
    const std::string row = fmt::format("{}\t{}\t{}\t{}", id, escaped(loader), range.begin, range.end);
    client_.retries().run([&] { log(row + "\t0\n"); });
    const std::scoped_lock lock(mutex_);
    held_.emplace(id, row);
    return std::make_unique<Lease>([this, id, row] {
        const std::scoped_lock again(mutex_);
        held_.erase(id);
        log(row + "\t1\n");
    });
}

std::unique_ptr<Claim> Leases::claim(std::string_view loader, Range range) {
    if (!live_leases(client_, schema_, loader, range).empty()) return nullptr;
    const uint64_t id = random_id();
    auto lease = take(id, loader, range);
    const auto rivals = live_leases(client_, schema_, loader, range);
    if (rivals.empty() || rivals.front().first != id) return nullptr;
    return lease;
}

std::unique_ptr<Claim> Leases::post_notice(std::string_view text) {
    return take(random_id(), std::string(notice_mark).append(text), {});
}

}  // namespace chainkeep::clickhouse
