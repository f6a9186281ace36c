#pragma once

#include <atomic>

#include "engine/dataset_job.hpp"
#include "engine/follow/provisional.hpp"
#include "engine/run/backfill.hpp"
#include "engine/run/progress.hpp"

namespace chainkeep {

/// A dataset that a run is to fill.
struct ChosenDataset {
    const consensus::Dataset* dataset;
    /// The user asked for it. Else it is left out, with a word, if the nodes cannot serve it.
    bool named;
};

/// The loaders that hang on a store's beacon blocks.
class Datasets {
  public:
    /// `chosen` has each after its inputs. `scope` has the snapshots, and the filter's id from `filters`.
    Datasets(Store& store, const consensus::ChainSpec& spec, BeaconNodes* nodes, Filters& filters,
             std::vector<ChosenDataset> chosen, Scope scope, uint32_t workers)
        : store_(store),
          spec_(spec),
          nodes_(nodes),
          filters_(filters),
          chosen_(std::move(chosen)),
          scope_(std::move(scope)),
          workers_(workers) {}

    bool empty() const { return chosen_.empty(); }
    /// The most slots after a subject that any has to wait for.
    uint64_t longest_wait() const { return 3 * spec_.slots_per_epoch(); }

    /// `range`, with the margins whose blocks the epochs at its ends are derived from.
    Range blocks_needed(Range range) const;
    /// Drops those that nobody named and that no node can serve for `newest`, the last to be pruned of `range`. Records
    /// that the store has the rest.
    void prepare(Range range, const std::optional<Link>& newest, const RetryBudget& budget);
    /// Fills what can be filled of `range`, one dataset after another. `asked` is as for the blocks. Throws GaveUp with
    /// all failures, after doing the rest.
    void fill(Range range, Position settled_end, bool asked, const RetryBudget& budget);
    /// Names each dataset for which `fill` had to leave a part of `range` for later.
    std::vector<std::string> waiting(Range range, Position settled_end) const;
    void compact(Range range, uint64_t largest_piece, const std::stop_token& stop) const;

    /// A task for each, which keeps it up with the stored blocks until `keep_going` says no more. Each has a thread, so
    /// that a slow one holds up no other.
    std::vector<Task> head_tasks(const std::function<bool()>& keep_going, double retry_seconds);
    /// Tells those tasks that the stored blocks have changed, and what to look at.
    void note_head(Range recent, Position settled_end);

    /// Clears what depends on the blocks of `changed`, in every dataset that the store has. Nothing more is
    /// written there until the result is dropped.
    std::vector<std::unique_ptr<Claim>> roll_back(Range changed, const std::stop_token& stop) const;
    /// Where the rows of `loader` depend on `ranges` of `input`.
    RangeSet dependents_of(const LoaderInfo& input, const RangeSet& ranges, const LoaderInfo& loader) const;

    const consensus::ChainSpec& spec() const { return spec_; }
    DatasetPlan plan_of(const consensus::Dataset& dataset, Position settled_end, bool retry_unavailable) const;
    Work work_of(const DatasetJobs& jobs) const;
    /// As the function of this name for any loader.
    void with_work(const consensus::Dataset& dataset, const Scope& scope, Redo redo, Position settled_end,
                   const std::function<void(const Work&)>& use) const;

    Progress progress;

  private:
    static bool compares_snapshots(const consensus::Dataset& dataset);
    uint64_t piece_size(const consensus::Dataset& dataset, Snapshots snapshots) const;
    Range hanging_on(const consensus::Dataset& dataset, Range blocks) const;
    /// `load` leaves out those that only derive.
    bool is_wanted(const consensus::Dataset& dataset) const { return scope_.derived || dataset.asks_a_node(); }
    std::optional<std::string> why_not_served(const consensus::Dataset& dataset, const Link& newest,
                                              const RetryBudget& budget) const;
    std::optional<std::string> fill_one(const ChosenDataset& chosen, Range range, Position settled_end, bool asked,
                                        const RetryBudget& budget);
    void set_aside_pruned(const DatasetJobs& jobs, RangeSet& due, const RetryBudget& budget) const;
    void confirm_provisional(const DatasetJobs& jobs, const RetryBudget& budget);
    /// Nothing more is written there until the result is dropped.
    std::unique_ptr<Claim> clear(const consensus::Dataset& dataset, Range range, const std::stop_token& stop) const;
    void fill_changes(const RetryBudget& budget) const;
    void keep_up(const consensus::Dataset& dataset, const std::function<bool()>& keep_going, const RetryBudget& budget);

    Store& store_;
    const consensus::ChainSpec& spec_;
    BeaconNodes* nodes_;
    Filters& filters_;
    std::vector<ChosenDataset> chosen_;
    Scope scope_;
    uint32_t workers_;

    /// While following, a reply that a node does not have yet is no failure, as it is asked for again.
    bool is_following_ = false;

    std::mutex mutex_;
    std::map<const consensus::Dataset*, ProvisionalRows> provisional_;
    Range recent_;
    Position settled_end_ = 0;
    /// These count the changes to the blocks, and to any loader.
    std::atomic<uint64_t> heads_ = 0;
    std::atomic<uint64_t> commits_ = 0;
};

}  // namespace chainkeep
