#pragma once

#include <algorithm>
#include <ranges>

#include "table/loader.hpp"

namespace chainkeep {

/// The loaders of one layer of one network. The blocks come first, and each other loader after its inputs. A sparse
/// chain depends on none of them.
class Catalogue {
  public:
    void add(std::shared_ptr<const Loader> loader) { loaders_.push_back(std::move(loader)); }

    auto loaders() const {
        return loaders_ | std::views::transform([](const auto& loader) { return loader.get(); });
    }
    const ChainLoader& chain() const { return *loaders_.front()->as<ChainLoader>(); }
    /// The chain whose reorgs and finality are those of `loader`.
    const ChainLoader& chain_of(const Loader& loader) const {
        return loader.info().is_chain() ? *loader.as<ChainLoader>() : chain();
    }
    /// Null if there is none.
    const Loader* find(std::string_view name) const {
        const auto found = std::ranges::find(loaders_, name, &Loader::name);
        return found == loaders_.end() ? nullptr : found->get();
    }
    /// One chain, with the loaders that depend on it.
    Catalogue part_of(const ChainLoader& chain) const {
        Catalogue part = *this;
        std::erase_if(part.loaders_, [&](const auto& loader) { return &chain_of(*loader) != &chain; });
        return part;
    }

  private:
    std::vector<std::shared_ptr<const Loader>> loaders_;
};

}  // namespace chainkeep
