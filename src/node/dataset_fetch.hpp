#pragma once

#include "consensus/dataset.hpp"
#include "node/beacon.hpp"
#include "node/beacon_error.hpp"

namespace chainkeep {

/// Asks beacon nodes for the replies of a dataset, a subject at a time and in order.
class DatasetFetch {
  public:
    using Feed = std::function<void(std::string_view)>;

    /// Each subject must have something to ask.
    DatasetFetch(BeaconNodes& nodes, Route& route, const consensus::Dataset& dataset,
                 std::span<const consensus::Subject> subjects);

    /// Passes on the bytes of one subject's reply. Throws NotKept, before any, if no endpoint has it; Retryable if a
    /// streamed reply breaks off; and GaveUp.
    void fetch(size_t index, const Feed& feed);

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
    Answer ask(const consensus::Request& request, std::optional<size_t> prefetched);
    BeaconFault fault_of(const consensus::Request& request, size_t index, Answer& answer);
    Query query_of(const consensus::Request& request) const;

    BeaconNodes& nodes_;
    Route& route_;
    const consensus::Dataset& dataset_;
    std::span<const consensus::Subject> subjects_;
    Prefetcher prefetcher_;
    bool has_asked_twice_ = false;
};

/// The index of each of `pubkeys` that the chain has by now.
std::map<consensus::BlsPubkey, uint64_t> look_up_validators(Route& route,
                                                            const std::vector<consensus::BlsPubkey>& pubkeys);

/// How many validators the chain has by now, but no more than `most`. It is `most` if the node will not say.
uint64_t count_validators(Route& route, uint64_t most);

}  // namespace chainkeep
