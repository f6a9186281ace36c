#pragma once

#include <mutex>

#include "api/http/http_server.hpp"
#include "consensus/chain_spec.hpp"
#include "engine/filters.hpp"

namespace chainkeep::api {

/// How long a request may take in the store.
inline constexpr double time_limit_seconds = 10;

/// What one loader has, as of one entry of `changes`.
struct Coverage {
    RangeSet loaded;
    RangeSet raw;
    RangeSet derived;
    /// What it has only for the validators of a filter, by the filter's id.
    std::map<std::string, RangeSet> narrowed;
};

struct Moment {
    uint64_t last_change = 0;
    std::map<std::string, std::shared_ptr<const Coverage>, std::less<>> loaders;
};

/// One try at a reply. What it reads counts only if no reorg has landed by the end.
struct Reading {
    Store& store;
    Filters& filters;
    /// Of the consensus layer.
    const std::optional<consensus::ChainSpec>& spec;
    std::optional<Position> finalized;
    std::shared_ptr<const Moment> moment;
    double deadline;

    const Coverage& coverage_of(const LoaderInfo& loader) const;
    Found search(const Table& table, Search search) const;
    /// However many there are.
    std::vector<JsonObject> all_rows(const Table& table, Search search) const;
    /// What has replaced or removed rows since an entry of `changes`.
    std::vector<Change> rewrites_since(uint64_t change) const;
};

/// Reads a layer for any number of threads. It follows `changes` to know the coverage without reading all of it.
class LayerReader {
  public:
    explicit LayerReader(Store& store) : store_(store) {}

    Store& store() const { return store_; }
    bool exists();
    /// Runs `reply` until it has seen a single chain. Throws a Refusal if the layer does not exist.
    Response read(const std::function<Response(const Reading&)>& reply);

  private:
    std::shared_ptr<const Moment> present();
    std::shared_ptr<const Moment> first_moment();
    void read_spans(Moment& moment, std::string_view loader, Range range);

    Store& store_;
    std::mutex mutex_;
    std::shared_ptr<const Moment> moment_;
    std::optional<Filters> filters_;
    std::optional<consensus::ChainSpec> spec_;
};

/// The key of a row, as a search takes it.
std::vector<std::string> key_of(const Rows& rows, size_t row);

}  // namespace chainkeep::api
