#include "cli/dry_run.hpp"

#include <cstdlib>

#include "catalogue/loaders.hpp"
#include "engine/estimate.hpp"
#include "engine/plan/ask.hpp"
#include "engine/plan/goal.hpp"
#include "engine/prune/retention.hpp"
#include "engine/sync.hpp"
#include "execution/loader.hpp"
#include "net/traffic.hpp"
#include "store/parquet/writer.hpp"

namespace chainkeep::cli {
namespace {

/// The space that a store takes, as a multiple of the same rows in Parquet; ClickHouse compresses as well.
double size_factor(const Options& options) {
    const std::string location = options.store_options({}).location;
    constexpr double of_postgres = 4.5;
    return location.starts_with("postgres://") || location.starts_with("postgresql://") ? of_postgres : 1;
}

Coverage coverage_of(StoreReader& store) {
    if (!store.info()) return {};
    return store.needs_upgrade() ? store.recount() : store.coverage();
}

}  // namespace

DryRun::TemporaryFolder::TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "chainkeep-sample-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw Error("cannot create {} for a sample; set TMPDIR", name);
    path = name;
}

DryRun::TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
}

DryRun::DryRun(const Options& options, const Stores& real, const std::stop_token& stop)
    : options_(options), real_(real), scratch_(StoreOptions{.location = folder_.path / "store", .stop = stop}) {
    for (const Layer layer : layers) {
        Store& store = real.of(layer);
        if (!store.info()) continue;
        scratch_.of(layer).migrate(StoredTables(store).all, store.info());
        scratch_.of(layer).add_settings(store.settings());
    }
    blocks_at_hand_ = coverage_of(*real.execution).completed(execution::blocks_info().name, Stage::transform);
}

/// As `sync` or a follower would find it in the real store.
Range DryRun::range_of(Indexer& indexer, const Bounds& bounds, const RetryBudget& budget) const {
    Range range = range_to_sync(indexer, bounds, budget);
    Store& real = real_.of(indexer.store.layer());
    if (!bounds.has_start() && !indexer.chain().info().is_sparse) {
        const auto checkpoint = real.info() ? real.checkpoint(indexer.chain().name()) : std::nullopt;
        range.begin = checkpoint ? checkpoint->start : options_.follow ? range.end : range.begin;
    }
    if (bounds.keep) range.begin = std::max(range.begin, first_within(*indexer.source, *bounds.keep, budget));
    return range;
}

void DryRun::sample(Indexer& indexer, const Bounds& bounds, const RetryBudget& budget) {
    const std::scoped_lock lock(mutex_);
    const Range range = range_of(indexer, bounds, budget);
    if (!range.empty()) tell_plan(indexer, range, budget.stop);
    Coverage coverage = coverage_of(real_.of(indexer.store.layer()));
    for (const Chosen& chosen : indexer.chosen) {
        const Loader& loader = chosen.loader;
        if (const Ask ask = request_for(indexer, chosen, bounds, range, coverage); !ask.range.empty())
            record(ask, coverage);
        const RangeSet lacking = Goal(indexer, loader).lacking(coverage, range);
        if (&loader.info() == &execution::blocks_info()) blocks_at_hand_.add(lacking);
        try {
            // The run will get to know its nodes and its range as this one has.
            const uint64_t opening_calls = traffic::totals().calls - calls_accounted_;
            LoaderCost& cost = costs_.emplace_back(cost_of(indexer, loader, lacking, budget));
            if (cost.calls) *cost.calls += static_cast<double>(opening_calls);
        } catch (const GaveUp& error) {
            if (chosen.named) throw;
            log::info("leaving out {}, which the node cannot serve: {}", loader.name(), error.what());
        }
        calls_accounted_ = traffic::totals().calls;
    }
}

LoaderCost DryRun::cost_of(Indexer& indexer, const Loader& loader, const RangeSet& lacking,
                           const RetryBudget& budget) const {
    const LoaderInfo& info = loader.info();
    if (lacking.empty()) return {&info, 0, 0, 0, 0, 0};
    const Estimate found = estimate(indexer, loader, lacking, budget);
    if (found.sample.empty()) {
        const auto nothing = info.kind() == LoaderKind::derived ? std::optional(0.0) : std::nullopt;
        return {&info, lacking.size(), nothing, nothing};
    }
    double disk = 0;
    for (const Table* table : info.tables()) disk += disk_bytes(indexer.store, *table, found.sample, found.scale);
    const double share = info.is_sparse ? 1 - static_cast<double>(lacking.clip(blocks_at_hand_).size()) /
                                                  static_cast<double>(lacking.size())
                                        : 1;
    const double calls = found.calls * share;
    const double rate =
        static_cast<double>(options_.fetch.max_per_second) * static_cast<double>(indexer.source->endpoint_count());
    return {&info,
            lacking.size(),
            calls,
            found.download_bytes * share,
            disk * size_factor(options_),
            rate > 0 ? std::max(found.seconds, calls / rate) : found.seconds};
}

/// The sample's rows go into one file, as a store merges them. What even a file of one row takes does not grow.
double DryRun::disk_bytes(Store& sampled, const Table& table, const RangeSet& sample, double scale) const {
    ParquetWriter all(table, StagedFile(folder_.path / "all"));
    ParquetWriter first(table, StagedFile(folder_.path / "first"));
    Rows rows(table);
    uint64_t count = 0;
    for (const Range range : sample.ranges()) {
        sampled.scan(table, range, [&](const StoredRow& row) {
            rows.append(row);
            if (++count == 1) first.write(rows);
            if (rows.size_bytes() > Rows::full_bytes) all.write(std::exchange(rows, Rows(table)));
        });
    }
    if (count == 0) return 0;
    if (rows.count > 0) all.write(rows);
    const auto size_of = [](ParquetWriter& writer) {
        return static_cast<double>(std::filesystem::file_size(writer.finish().path()));
    };
    const double least = size_of(first);
    const double whole = size_of(all);
    if (count == 1) return whole * scale;
    const auto rows_sampled = static_cast<double>(count);
    return least + (whole - least) * (rows_sampled * scale - 1) / (rows_sampled - 1);
}

}  // namespace chainkeep::cli
