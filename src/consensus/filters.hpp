#pragma once

#include <mutex>

#include "consensus/dataset.hpp"

namespace chainkeep::consensus {

/// The validator filters that a store has been filled with. A loader's option names its filter by a digest, which is
/// empty for all validators. The indexes are kept once, among the store's settings.
class Filters {
  public:
    static constexpr std::string_view option = "validator_filter";

    using Setting = std::pair<std::string, std::string>;
    using Read = std::function<std::vector<Setting>()>;
    using Keep = std::function<void(const Setting&)>;

    /// Without `keep`, a new filter is known only to this object.
    Filters(Read read, Keep keep);

    /// Keeps the filter in the store, if it is new.
    std::string id_of(const ValidatorFilter& filter);
    /// Takes on those of another store.
    void add_all(Filters& other);
    const ValidatorFilter& of(const std::string& id);

    /// Whether `id` keeps every validator that `other` does.
    bool covers(const std::string& id, const std::string& other);
    std::string unite(const std::string& id, const std::string& other);
    /// Tells it that a validator has had no duty before `slot`.
    void note_idle(uint64_t index, Position slot);
    /// The first slot at which a validator that `other` adds to `id` may have had a duty.
    Position first_duty_added(const std::string& id, const std::string& other);
    /// All that were ever given; or no filter, if none was.
    std::string all_given();

  private:
    void load();

    Read read_;
    Keep keep_;
    std::mutex mutex_;
    std::map<std::string, ValidatorFilter> known_{{"", {}}};
    std::map<uint64_t, Position> idle_until_;
};

}  // namespace chainkeep::consensus
