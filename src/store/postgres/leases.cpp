#include "store/postgres/leases.hpp"

#include <fmt/ranges.h>

#include "codec/number.hpp"

namespace chainkeep::postgres {

Leases::Leases(Pool& pool, const Schema& schema) : pool_(pool), schema_(schema), heartbeat_([this] { renew(); }) {}

/// Each of these is sent whole and runs as one transaction, so a client that stalls can hold no lock.
std::unique_ptr<Claim> Leases::claim(std::string_view loader, Range range) {
    const uint64_t id = random_id();
    bool granted = false;
    pool_.with([&](Connection& connection) {
        granted = !connection
                       .run(fmt::format("{0}; INSERT INTO {1} SELECT {2}, {3}, {4}, int8range({5}, {6}), "
                                        "clock_timestamp() + interval '{7} s' "
                                        "WHERE NOT EXISTS (SELECT FROM {1} WHERE loader = {4} AND positions && "
                                        "int8range({5}, {6}) AND expires_at > clock_timestamp()) "
                                        "ON CONFLICT DO NOTHING; SELECT FROM {1} WHERE id = {2}",
                                        schema_.lock("leases"), schema_.leases(), id, connection.literal(worker_id()),
                                        connection.literal(loader), range.begin, range.end, lease_seconds))
                       .empty();
    });
    return granted ? hold(id) : nullptr;
}

std::unique_ptr<Claim> Leases::post_notice(std::string_view text) {
    const uint64_t id = random_id();
    pool_.with([&](Connection& connection) {
        connection.run(fmt::format(
            "INSERT INTO {} VALUES ({}, {}, {}, 'empty', clock_timestamp() + interval '{} s') ON CONFLICT DO NOTHING",
            schema_.leases(), id, connection.literal(worker_id()),
            connection.literal(std::string(notice_mark).append(text)), lease_seconds));
    });
    return hold(id);
}

std::unique_ptr<Claim> Leases::hold(uint64_t id) {
    const std::scoped_lock lock(mutex_);
    held_.insert(id);
    return std::make_unique<Lease>([this, id] {
        {
            const std::scoped_lock again(mutex_);
            held_.erase(id);
        }
        pool_.once([&](Connection& connection) {
            connection.run(fmt::format("DELETE FROM {} WHERE id = {}", schema_.leases(), id));
        });
    });
}

/// A worker that stalled inside a commit would hold its locks for good, so its transactions end with its lease.
void Leases::renew() {
    std::unique_lock lock(mutex_);
    const std::string ids = fmt::format("{{{}}}", fmt::join(held_, ","));
    lock.unlock();
    pool_.once([&](Connection& connection) {
        connection.run(
            fmt::format("UPDATE {0} SET expires_at = clock_timestamp() + interval '{1} s' WHERE id = ANY ('{2}'); "
                        "WITH ended AS (DELETE FROM {0} WHERE id IN (SELECT id FROM {0} WHERE expires_at < "
                        "clock_timestamp() FOR UPDATE SKIP LOCKED) RETURNING worker) "
                        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = session_user AND "
                        "xact_start < clock_timestamp() - interval '{3} s' "
                        "AND application_name IN (SELECT left('chainkeep ' || worker, 63) FROM ended)",
                        schema_.leases(), lease_seconds, ids, lease_seconds / 2));
    });
}

Claims leased_ranges(Connection& connection, const Schema& schema, std::string_view loader) {
    Claims claims;
    for (const auto& row : connection.run(
             fmt::format("SELECT lower(positions), upper(positions), expires_at > now() FROM {} WHERE loader = {}",
                         schema.leases(), connection.literal(loader)))) {
        (row[2] == "t" ? claims.live : claims.expired).add({parse_uint64(row[0]), parse_uint64(row[1])});
    }
    return claims;
}

std::vector<std::string> live_notices(Connection& connection, const Schema& schema) {
    const auto rows = connection.run(fmt::format(
        "SELECT loader FROM {} WHERE starts_with(loader, '{}') AND expires_at > now()", schema.leases(), notice_mark));
    std::vector<std::string> found;
    found.reserve(rows.size());
    for (const auto& row : rows) found.push_back(row.at(0).substr(notice_mark.size()));
    return found;
}

}  // namespace chainkeep::postgres
