#pragma once

#include "consensus/dataset.hpp"
#include "node/beacon.hpp"
#include "node/beacon_error.hpp"

namespace chainkeep {

/// Asks beacon nodes the questions of a fetched loader, one at a time and in order.
class DatasetFetch {
  public:
    /// What it needs to know of the loader.
    struct Asker {
        std::string_view name;
        uint64_t unit = 1;
        ReplyTraits replies;
    };

    DatasetFetch(BeaconNodes& nodes, Route& route, const Asker& loader, QuestionSpan questions);

    /// As `Replies::get`.
    void fetch(size_t index, const Replies::Feed& feed);

  private:
    /// A reply that has begun with 200.
    struct Opened {
        std::string first_bytes;
        std::optional<Transfer> rest;
    };

    struct Answer {
        HttpReply reply;
        std::optional<Transfer> stream;
    };

    Opened open_anywhere(size_t index, std::string_view what);
    Opened open(size_t index);
    Answer ask(const Request& request, std::optional<size_t> prefetched);
    BeaconFault fault_of(const Request& request, size_t index, Answer& answer);
    Query query_of(const Request& request) const;

    BeaconNodes& nodes_;
    Route& route_;
    Asker loader_;
    QuestionSpan questions_;
    Prefetcher prefetcher_;
    bool has_asked_twice_ = false;
};

/// A request that a node answers from a state.
Query state_query(const Request& request);

}  // namespace chainkeep
