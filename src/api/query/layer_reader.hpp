#pragma once

#include <mutex>

#include "api/http/http_server.hpp"
#include "api/query/current_catalogue.hpp"
#include "catalogue/loaders.hpp"
#include "codec/json_writer.hpp"

namespace chainkeep::api {

/// How long a request may take in the store.
inline constexpr double time_limit_seconds = 10;

/// One try at a reply. What it reads counts only if no reorg or prune has landed by the end.
struct Reading {
    StoreReader& store;
    const Catalogue& catalogue;
    consensus::Filters& filters;
    /// Of the consensus layer.
    const std::optional<consensus::ChainSpec>& spec;
    double deadline;
    /// These are read in this order, and before any rows.
    std::vector<Checkpoint> checkpoints;
    uint64_t last_change;
    Coverage coverage;

    /// The position after the finalized block of the chain that a loader is on, or 0.
    Position settled_end(std::string_view loader) const;
    /// The position before which no reorg can change a loader's rows.
    Position final_end(std::string_view loader) const;
    /// Where a loader's rows rest on imported blocks that may not be the chain's, and so are not final either.
    RangeSet unlinked(std::string_view loader) const;
    /// Whether a slot or block of the layer's first chain is finalized.
    bool is_finalized(Position position) const;

    RangeSet derived(const LoaderInfo& loader) const { return coverage.completed(loader.name, Stage::transform); }
    /// What a loader has only for the validators of a filter; with `without`, only where that one is not among them.
    RangeSet narrowed(const LoaderInfo& loader, std::optional<uint64_t> without = std::nullopt) const;

    /// That a loader lacks `range`, with the reason if that is on purpose.
    Refusal not_indexed(const LoaderInfo& loader, Range range) const;

    Found search(const Table& table, Search search) const;
    /// However many there are.
    std::vector<JsonObject> all_rows(const Table& table, Search search) const;
};

/// Reads a layer for any number of threads.
class LayerReader {
  public:
    explicit LayerReader(StoreReader& store) : store_(store), catalogue_(store) {}

    StoreReader& store() const { return store_; }
    bool exists();
    /// Of a consensus layer that exists.
    const consensus::ChainSpec& spec() const { return spec_.value(); }
    /// Null until the layer exists.
    std::shared_ptr<const Catalogue> catalogue() { return catalogue_.get(); }
    /// Runs `reply` until it has seen a single chain. Throws a Refusal if the layer does not exist.
    Response read(const std::function<Response(const Reading&)>& reply);

  private:
    StoreReader& store_;
    std::mutex mutex_;
    CurrentCatalogue catalogue_;
    std::shared_ptr<consensus::Filters> filters_;
    std::optional<consensus::ChainSpec> spec_;
};

/// The key of a row, as a search takes it.
std::vector<std::string> key_of(const Rows& rows, size_t row);

}  // namespace chainkeep::api
