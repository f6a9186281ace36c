#include "monitor/metrics.hpp"

#include <map>
#include <mutex>

#include <fmt/format.h>
#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "base/time.hpp"
#include "monitor/node_silence.hpp"

namespace chainkeep::metrics {
namespace {

using prometheus::Counter;
using prometheus::Family;
using prometheus::Gauge;
using prometheus::Histogram;
using Buckets = Histogram::BucketBoundaries;

/// Never destroyed, as threads may still count while the process exits.
prometheus::Registry& registry() {
    static auto* instance = new prometheus::Registry();
    return *instance;
}

Family<Counter>& counter(const std::string& name, const std::string& help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry());
}
Family<Gauge>& gauge(const std::string& name, const std::string& help) {
    return prometheus::BuildGauge().Name(name).Help(help).Register(registry());
}
Family<Histogram>& histogram(const std::string& name, const std::string& help) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(registry());
}

struct OfLayer {
    std::string prefix;
    std::string unit;

    Family<Counter>& requests = counter(prefix + "api_requests_total", "Requests to nodes.");
    Family<Histogram>& request_seconds = histogram(prefix + "api_request_duration_seconds", "How long they took.");
    Family<Gauge>& head = gauge(prefix + "chain_head_" + unit, "The head that the nodes last told.");
    Family<Gauge>& highest_raw = gauge(prefix + "highest_raw_" + unit, "The last that the store has loaded.");
    Family<Gauge>& highest_derived = gauge(prefix + "highest_transformed_" + unit, "The last that it has derived.");
    Family<Gauge>& lag = gauge(prefix + "chain_lag_" + unit + "s", "How far each loader and stage is behind the head.");
    Family<Counter>& chunks = counter(prefix + "chunks_total", "Chunks, or parts of one, by how they ended.");
    Family<Histogram>& chunk_seconds = histogram(prefix + "chunk_duration_seconds", "From a plan to its commit.");
    Family<Gauge>& under_way = gauge(prefix + "chunks_in_progress", "Pieces of work under way.");
    Family<Counter>& rows = counter(prefix + "rows_written_total", "Rows committed to derived tables.");
    Family<Counter>& transform_failures = counter(prefix + "transform_failures_total", "Ranges that failed to derive.");
};

struct All {
    std::array<OfLayer, 2> layers{OfLayer{"beacon_indexer_", "slot"}, OfLayer{"chainkeep_execution_", "block"}};

    Family<Counter>& unknown_forks =
        counter("beacon_indexer_unknown_fork_total", "Scheduled forks that we cannot decode.");
    Family<Gauge>& fork_epochs = gauge("beacon_indexer_active_fork_epoch", "The epoch at which each fork starts.");
    Counter& columns_fetched = counter("beacon_indexer_data_column_sidecars_fetched_total", "Replies with columns.")
                                   .Add({{"status", "non_empty"}});
    Counter& columns_derived = counter("beacon_indexer_data_column_sidecars_transformed_total", "Their rows.").Add({});
    Family<Counter>& reorgs = counter("chainkeep_reorgs_total", "Reorgs that changed the store.");
    Counter& retries = counter("chainkeep_retries_total", "Tries that failed, at a node or a database.").Add({});
    Counter& failed_checks = counter("chainkeep_failed_checks_total", "Data that failed to decode or to hash.").Add({});

    std::mutex mutex;
    std::map<Layer, Position> heads;
    std::map<Position, std::string> forks_by_start;
};

All& all() {
    static auto* instance = new All();
    return *instance;
}

OfLayer& of(Layer layer) {
    return all().layers.at(std::to_underlying(layer));
}

std::string text(std::string_view view) {
    return std::string(view);
}

double real(uint64_t number) {
    return static_cast<double>(number);
}

}  // namespace

void note_request(Layer layer, std::string_view endpoint, std::string_view status, double seconds) {
    static const Buckets buckets{0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300};
    note_request_end(layer, status != "error" && status != "timeout");
    of(layer).requests.Add({{"endpoint", text(endpoint)}, {"status", text(status)}}).Increment();
    of(layer).request_seconds.Add({{"endpoint", text(endpoint)}}, buckets).Observe(seconds);
}

void note_retry() {
    all().retries.Increment();
}

void note_failed_check() {
    all().failed_checks.Increment();
}

void note_reorg(Layer layer) {
    all().reorgs.Add({{"layer", text(name_of(layer))}}).Increment();
}

void note_head(Layer layer, Position head) {
    of(layer).head.Add({}).Set(real(head));
    const std::scoped_lock lock(all().mutex);
    all().heads[layer] = head;
}

std::optional<Position> head_of(Layer layer) {
    const std::scoped_lock lock(all().mutex);
    return all().heads.contains(layer) ? std::optional(all().heads.at(layer)) : std::nullopt;
}

void note_coverage(const LoaderInfo& loader, std::optional<Position> loaded, std::optional<Position> derived,
                   Position head, bool stands_for_all) {
    OfLayer& own = of(loader.layer);
    const auto set_lag = [&](const std::string& stage, std::string_view name, Position last) {
        own.lag.Add({{"stage", stage}, {"name", text(name)}}).Set(real(back_from(head, last)));
    };
    // A counter that starts at its first event hides that event from rate().
    for (const char* status : {"completed", "failed"}) note_chunks(loader, status, 0);
    all().reorgs.Add({{"layer", text(name_of(loader.layer))}});
    if (loaded && loader.raw != nullptr) {
        own.highest_raw.Add({{"loader", text(loader.name)}}).Set(real(*loaded));
        set_lag("raw", loader.name, *loaded);
        if (stands_for_all) set_lag("raw", "all", *loaded);
    }
    if (!derived) return;
    for (const Table* table : loader.derived) own.highest_derived.Add({{"table", table->name}}).Set(real(*derived));
    set_lag("transformed", loader.name, *derived);
}

void note_fork(std::string_view network, std::string_view fork, std::string_view version, uint64_t epoch,
               Position start, bool is_known) {
    all()
        .fork_epochs.Add({{"network", text(network)}, {"fork", text(fork)}, {"version", text(version)}})
        .Set(real(epoch));
    const std::scoped_lock lock(all().mutex);
    all().forks_by_start[start] = fork;
    if (!is_known && !all().unknown_forks.Has({{"fork", text(fork)}}))
        all().unknown_forks.Add({{"fork", text(fork)}}).Increment();
}

UnderWay::UnderWay(const LoaderInfo& loader, std::string_view operation)
    : loader_(loader), operation_(operation), started_(steady_seconds()) {
    of(loader.layer).under_way.Add({{"loader", text(loader.name)}, {"operation", text(operation)}}).Increment();
}

UnderWay::~UnderWay() {
    of(loader_.layer).under_way.Add({{"loader", text(loader_.name)}, {"operation", text(operation_)}}).Decrement();
}

void UnderWay::note_completed(size_t chunks) const {
    static const Buckets buckets{0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800};
    note_chunks(loader_, "completed", chunks);
    of(loader_.layer)
        .chunk_seconds.Add({{"loader", text(loader_.name)}, {"operation", text(operation_)}}, buckets)
        .Observe(steady_seconds() - started_);
}

void note_rows(const LoaderInfo& loader, const Table& table, size_t count) {
    const bool is_raw = loader.is_raw(&table);
    if (!is_raw) of(loader.layer).rows.Add({{"table", table.name}}).Increment(real(count));
    if (loader.name == "data_column_sidecars")
        (is_raw ? all().columns_fetched : all().columns_derived).Increment(real(count));
}

void note_chunks(const LoaderInfo& loader, std::string_view status, size_t chunks) {
    of(loader.layer).chunks.Add({{"loader", text(loader.name)}, {"status", text(status)}}).Increment(real(chunks));
}

void note_transform_failure(const LoaderInfo& loader, Position position) {
    const std::scoped_lock lock(all().mutex);
    const auto after = all().forks_by_start.upper_bound(position);
    const bool has_fork = loader.layer == Layer::consensus && after != all().forks_by_start.begin();
    of(loader.layer)
        .transform_failures.Add({{"loader", text(loader.name)}, {"fork", has_fork ? std::prev(after)->second : "none"}})
        .Increment();
}

std::string exposition_of(const std::vector<Readings>& gauges) {
    prometheus::Registry passing;
    for (const auto& [name, help, values] : gauges) {
        Family<Gauge>& family = prometheus::BuildGauge().Name(name).Help(help).Register(passing);
        for (const auto& [labels, value] : values) family.Add(labels).Set(value);
    }
    return prometheus::TextSerializer().Serialize(passing.Collect());
}

std::string exposition() {
    all();
    return prometheus::TextSerializer().Serialize(registry().Collect());
}

}  // namespace chainkeep::metrics
