#pragma once

#include "store/clickhouse/client.hpp"

namespace chainkeep::clickhouse {

/// The raw tables of a beacon-indexer database. Every request is one that the server holds to reading.
class Archive {
  public:
    /// A slot may have several, each with a `payload_hash` of its own.
    struct Reply {
        Position slot;
        std::string id;
        std::string_view payload;
    };

    enum class Payloads : uint8_t { with, without };

    /// `options.location` is as for a store, and must name the database.
    explicit Archive(const StoreOptions& options);

    /// Whether `options.location` names a database with such tables, which is no layer of a store.
    static bool is_at(const StoreOptions& options);

    std::string location() const;
    /// The last reply in `raw_genesis` or `raw_specs`. Throws if there is none.
    std::string newest_payload(std::string_view table);
    /// From its first slot to its last; empty if the table is, or does not exist.
    Range slots_of(std::string_view table);
    /// `range`, and as much more as takes in `count` slots with replies on each side.
    Range around(std::string_view table, Range range, size_t count);

    /// These two are one try each, and throw Retryable. The first goes by slot, and the newest reply first.
    void visit(std::string_view table, Range range, Payloads payloads, const std::function<void(const Reply&)>& visit);
    void stream(std::string_view table, const Reply& reply, const std::function<void(std::string_view)>& feed);

  private:
    std::string qualified(std::string_view table) const;
    bool has(std::string_view table);
    std::vector<std::vector<std::string>> ask(const std::string& sql);

    Client client_;
};

}  // namespace chainkeep::clickhouse
