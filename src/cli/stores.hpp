#pragma once

#include "cli/settings/options.hpp"

namespace chainkeep::cli {

/// The two layers of the store that `--store` names.
struct Stores {
    Stores(const Options& options, const std::stop_token& stop) : Stores(options.store_options(stop)) {}
    explicit Stores(const StoreOptions& options)
        : consensus(open_store(options, Layer::consensus)), execution(open_store(options, Layer::execution)) {}

    Store& of(Layer layer) const { return layer == Layer::consensus ? *consensus : *execution; }
    /// The layers that the store has. Throws if it has none.
    std::vector<Store*> existing() const;

    /// Brings those layers to the present format and tables.
    void migrate() const;
    /// For a verb that only reads: throws, with the command to run, if a layer has an older format.
    void require_upgraded(const Options& options) const;

    std::unique_ptr<Store> consensus;
    std::unique_ptr<Store> execution;
};

std::string upgrade_command(const Options& options);

}  // namespace chainkeep::cli
