#pragma once

#include <algorithm>
#include <ranges>

#include "table/loader.hpp"

namespace chainkeep {

/// The loaders of one layer of one network. The chain comes first, and each other loader after its inputs.
class Catalogue {
  public:
    void add(std::unique_ptr<const Loader> loader) { loaders_.push_back(std::move(loader)); }

    auto loaders() const {
        return loaders_ | std::views::transform([](const auto& loader) { return loader.get(); });
    }
    const ChainLoader& chain() const { return *loaders_.front()->as<ChainLoader>(); }
    /// Null if there is none.
    const Loader* find(std::string_view name) const {
        const auto found = std::ranges::find(loaders_, name, &Loader::name);
        return found == loaders_.end() ? nullptr : found->get();
    }

  private:
    std::vector<std::unique_ptr<const Loader>> loaders_;
};

}  // namespace chainkeep
