#pragma once

#include "cli/settings/options.hpp"

namespace chainkeep::cli {

/// What a run is to keep in one layer. Where the user has left a setting out, it is the one last given to that store.
class RememberedJob {
  public:
    RememberedJob(const Options& given, Store& store);

    const Options& options() const { return options_; }
    /// Says which settings came from the store.
    void tell() const;
    /// Has `save` keep the loaders that the store had, for a run that only adds to its main job.
    void keep_last_loaders() { options_.loaders = last_loaders_; }
    /// Keeps the job for the next run, if it differs. `validators` takes the place of the list that was given, so that
    /// keys are looked up only once.
    void save(const std::optional<ValidatorList>& validators = std::nullopt);

    /// Gives `other` this store's job, unless it has one of its own.
    void copy_to(Store& other) const;

  private:
    void recall(const Options& given, Json job);
    std::string text() const;

    Store& store_;
    Options options_;
    /// How many jobs the store has been given, and the last of them.
    uint64_t count_ = 0;
    std::string last_ = "{}";
    std::vector<std::string> last_loaders_;
    std::vector<std::string> recalled_flags_;
};

}  // namespace chainkeep::cli
