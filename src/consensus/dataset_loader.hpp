#pragma once

#include "consensus/filters.hpp"

namespace chainkeep::consensus {

/// What the datasets of one store share.
struct Network {
    std::shared_ptr<const ChainSpec> spec;
    std::shared_ptr<Filters> filters;
};

/// The dataset as a fetched or a derived loader of that network.
std::unique_ptr<const Loader> loader_of(const Dataset& dataset, Network network);

/// The dataset's question about one subject, which must outlive it.
std::unique_ptr<const Question> question_of(const Dataset& dataset, const Subject& subject);

/// How a node is to treat the dataset's replies.
ReplyTraits reply_traits(const Dataset& dataset);

}  // namespace chainkeep::consensus
