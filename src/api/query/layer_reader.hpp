#pragma once

#include <mutex>

#include "api/http/http_server.hpp"
#include "catalogue/loaders.hpp"
#include "codec/json_writer.hpp"

namespace chainkeep::api {

/// How long a request may take in the store.
inline constexpr double time_limit_seconds = 10;

/// One try at a reply. What it reads counts only if no reorg has landed by the end.
struct Reading {
    StoreReader& store;
    const Catalogue& catalogue;
    consensus::Filters& filters;
    /// Of the consensus layer.
    const std::optional<consensus::ChainSpec>& spec;
    double deadline;
    /// These are read in this order, and before any rows.
    std::optional<Position> finalized;
    uint64_t last_change;
    Coverage coverage;

    RangeSet derived(const LoaderInfo& loader) const { return coverage.completed(loader.name, Stage::transform); }
    /// What a loader has only for the validators of a filter; with `without`, only where that one is not among them.
    RangeSet narrowed(const LoaderInfo& loader, std::optional<uint64_t> without = std::nullopt) const;

    Found search(const Table& table, Search search) const;
    /// However many there are.
    std::vector<JsonObject> all_rows(const Table& table, Search search) const;
};

/// Reads a layer for any number of threads.
class LayerReader {
  public:
    explicit LayerReader(StoreReader& store) : store_(store) {}

    StoreReader& store() const { return store_; }
    bool exists();
    /// Once it exists.
    const Catalogue& catalogue() const { return *catalogue_; }
    /// Runs `reply` until it has seen a single chain. Throws a Refusal if the layer does not exist.
    Response read(const std::function<Response(const Reading&)>& reply);

  private:
    StoreReader& store_;
    std::mutex mutex_;
    std::optional<Catalogue> catalogue_;
    std::shared_ptr<consensus::Filters> filters_;
    std::optional<consensus::ChainSpec> spec_;
};

/// The key of a row, as a search takes it.
std::vector<std::string> key_of(const Rows& rows, size_t row);

}  // namespace chainkeep::api
