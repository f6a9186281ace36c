#include "api/query/current_catalogue.hpp"

#include "catalogue/loaders.hpp"
#include "contracts/registry.hpp"

namespace chainkeep::api {

std::shared_ptr<const Catalogue> CurrentCatalogue::get() {
    const size_t definitions = store_.layer() == Layer::execution ? definitions_number(store_) : 0;
    const std::scoped_lock lock(mutex_);
    if (catalogue_ && definitions == definitions_) return catalogue_;
    if (auto stored = stored_catalogue(store_)) {
        catalogue_ = std::make_shared<const Catalogue>(std::move(*stored));
        definitions_ = definitions;
    }
    return catalogue_;
}

}  // namespace chainkeep::api
