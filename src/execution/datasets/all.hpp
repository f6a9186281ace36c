#pragma once

#include "execution/dataset.hpp"

namespace chainkeep::execution {

/// The loaders beside `blocks`, each after its inputs.
inline std::vector<const Dataset*> all_datasets() {
    return {};
}

}  // namespace chainkeep::execution
