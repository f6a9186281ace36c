#pragma once

#include <mutex>

#include "store/reader.hpp"
#include "table/catalogue.hpp"

namespace chainkeep::api {

/// A layer's catalogue, which is read again when another process has changed the store's contracts.
class CurrentCatalogue {
  public:
    explicit CurrentCatalogue(StoreReader& store) : store_(store) {}

    /// Null until the layer exists. Hold it for as long as any of its tables is in use.
    std::shared_ptr<const Catalogue> get();

  private:
    StoreReader& store_;
    std::mutex mutex_;
    std::shared_ptr<const Catalogue> catalogue_;
    size_t definitions_ = 0;
};

}  // namespace chainkeep::api
