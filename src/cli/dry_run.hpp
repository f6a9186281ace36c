#pragma once

#include <filesystem>

#include "cli/stores.hpp"
#include "engine/indexer.hpp"

namespace chainkeep::cli {

/// What one loader would cost. The figures are nothing where no sample could be taken.
struct LoaderCost {
    const LoaderInfo* loader = nullptr;
    uint64_t positions = 0;
    std::optional<double> calls;
    std::optional<double> download_bytes;
    std::optional<double> disk_bytes;
    std::optional<double> seconds;
};

/// Tries a run's loaders on samples, in a temporary store that has the real one's settings. The real one is only read.
class DryRun {
  public:
    DryRun(const Options& options, const Stores& real, const std::stop_token& stop);

    const Stores& scratch() const { return scratch_; }
    /// Takes the place of `sync` for one chain of the temporary store.
    void sample(Indexer& indexer, const Bounds& bounds, const RetryBudget& budget);
    const std::vector<LoaderCost>& costs() const { return costs_; }

  private:
    struct TemporaryFolder {
        TemporaryFolder();
        TemporaryFolder(const TemporaryFolder&) = delete;
        TemporaryFolder& operator=(const TemporaryFolder&) = delete;
        ~TemporaryFolder();

        std::filesystem::path path;
    };

    Range range_of(Indexer& indexer, const Bounds& bounds, const RetryBudget& budget) const;
    LoaderCost cost_of(Indexer& indexer, const Loader& loader, const RangeSet& lacking,
                       const RetryBudget& budget) const;
    double disk_bytes(Store& sampled, const Table& table, const RangeSet& sample, double scale) const;

    const Options& options_;
    const Stores& real_;
    TemporaryFolder folder_;
    Stores scratch_;
    /// The nodes' traffic is counted for the whole process, so one loader is sampled at a time.
    std::mutex mutex_;
    /// The execution blocks that the store has or would get, whose logs cost no call.
    RangeSet blocks_at_hand_;
    uint64_t calls_accounted_ = 0;
    std::vector<LoaderCost> costs_;
};

}  // namespace chainkeep::cli
