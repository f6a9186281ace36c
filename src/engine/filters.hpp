#pragma once

#include <map>
#include <mutex>

#include "consensus/dataset.hpp"
#include "store/store.hpp"

namespace chainkeep {

/// The validator filters that a store has been filled with. A span names its filter by a digest, which is empty for
/// all validators; the indexes are kept once, in `store_info`.
class Filters {
  public:
    explicit Filters(Store& store);

    /// Keeps the filter in the store, if it is new.
    std::string id_of(const consensus::ValidatorFilter& filter);
    const consensus::ValidatorFilter& of(const std::string& id);

    /// Whether `id` keeps every validator that `other` does. It does not use the store.
    bool covers(const std::string& id, const std::string& other);
    std::string unite(const std::string& id, const std::string& other);
    /// All that were ever given; or no filter, if none was.
    std::string all_given();

  private:
    void load();

    Store& store_;
    std::mutex mutex_;
    std::map<std::string, consensus::ValidatorFilter> known_{{"", {}}};
};

}  // namespace chainkeep
