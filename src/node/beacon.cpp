#include "node/beacon.hpp"

#include "base/log.hpp"
#include "codec/text.hpp"
#include "node/beacon_api.hpp"
#include "node/dataset_fetch.hpp"

namespace chainkeep {
namespace {

using consensus::BlockRecord;
using consensus::Wire;

/// Fewer slots behind the clock than this may only have been missed.
constexpr uint64_t worrying_lag = 3;

std::string block_path(const auto& id) {
    return fmt::format("/eth/v2/beacon/blocks/{}", id);
}

class BeaconReader : public ChainReader {
  public:
    BeaconReader(Route& route, Range range, const consensus::ChainSpec& spec, Wire wire)
        : route_(route), range_(range), spec_(spec), wire_(wire), prefetcher_(route, range.end, [this](Position slot) {
              return query(block_path(slot));
          }) {}

    std::unique_ptr<Record> block_at(Position slot) override {
        auto record = route_.retry(fmt::format("slot {}", slot),
                                   [&] { return decode(prefetcher_.take(slot), block_path(slot)); });
        // Some nodes answer a missed slot with the block before it.
        return record && record->link().position == slot ? std::move(record) : nullptr;
    }

    std::unique_ptr<Record> block_of(const Link& link) override {
        const std::string root = to_hex(link.hash);
        return route_.retry(fmt::format("slot {}", link.position), [&] {
            auto record = decode(route_.ask(query(block_path(root))), block_path(root));
            if (!record) throw Retryable("HTTP 404, though it has the header of {}", root);
            if (record->link().hash != link.hash) throw BadData("the block does not hash to its root, {}", root);
            return record;
        });
    }

    /// Only an envelope that the child built on is asked for, so a 404 never has to be guessed at.
    void complete(Record& record, const Link& child_link, const Record* child) override {
        auto& block = static_cast<BlockRecord&>(record);
        if (block.block().bid() == nullptr) return;
        if (child_link.hash == Hash{}) throw BadData("no block follows slot {} yet", block.link().position);
        const auto fetched = child == nullptr ? block_of(child_link) : nullptr;
        if (!block.is_built_on_by(static_cast<const BlockRecord&>(child != nullptr ? *child : *fetched))) return;
        const std::string path = "/eth/v1/beacon/execution_payload_envelopes/" + to_hex(block.link().hash);
        route_.retry(fmt::format("the payload of slot {}", block.link().position), [&] {
            auto reply = body_of(route_.ask(query(path)), path);
            if (!reply) throw Retryable("HTTP 404, though the next block builds on it");
            block.add_envelope(std::move(*reply));
        });
    }

    std::optional<Link> header_at(Position slot) override {
        return route_.retry(fmt::format("the header of slot {}", slot), [&] {
            return header_in(
                expected_.contains(slot) ? headers_->take(slot) : route_.ask(header_query(std::to_string(slot))),
                route_, slot);
        });
    }

    void expect_headers(Range range) override {
        expected_ = range;
        headers_.emplace(route_, range.end, [](Position slot) { return header_query(std::to_string(slot)); });
    }

    std::optional<Link> header_of(const Hash& hash) override {
        return route_.retry(fmt::format("the header of {}", to_hex(hash)),
                            [&] { return BeaconApi().header_of(route_, {}, hash); });
    }

    Link tip() override { return route_.view().tip_for(range_); }

  private:
    Query query(const std::string& path) const {
        if (wire_ == Wire::json || !route_.endpoint().ssz.is_worth_trying()) return json_query(path);
        return {path, {"Accept: application/octet-stream;q=1.0,application/json;q=0.9"}};
    }

    /// Nothing for a 404.
    std::optional<consensus::Reply> body_of(HttpReply reply, const std::string& path) {
        if (wire_ == Wire::ssz && (reply.status == 406 || reply.status == 415)) {
            route_.endpoint().ssz.note_refused();
            reply = route_.ask(json_query(path));
        }
        if (reply.status == 404) return std::nullopt;
        if (reply.status != 200) route_.endpoint().reject(reply);
        const bool binary = to_lower(reply.content_type).starts_with("application/octet-stream");
        if (binary) route_.endpoint().ssz.note_served();
        return consensus::Reply{std::move(reply.body), binary ? Wire::ssz : Wire::json};
    }

    std::unique_ptr<Record> decode(HttpReply reply, const std::string& path) {
        auto body = body_of(std::move(reply), path);
        return body ? std::make_unique<BlockRecord>(std::move(*body), spec_) : nullptr;
    }

    Route& route_;
    Range range_;
    const consensus::ChainSpec& spec_;
    Wire wire_;
    Prefetcher prefetcher_;
    Range expected_;
    std::optional<Prefetcher> headers_;
};

/// Listens to a node's events, only to cut a wait short: they may be missing, late or wrong.
class EventWatch : public Watch {
  public:
    explicit EventWatch(ChainSource& nodes) : nodes_(nodes) {}

    void wait(double seconds, const std::stop_token& stop) override {
        const double deadline = steady_seconds() + seconds;
        if (!stream_ || stream_->done()) reconnect(stop);
        for (Transfer::advance_all(stop); steady_seconds() < deadline; Transfer::advance_all(stop)) {
            if (stream_ && stream_->take_received().contains("data:")) return;
            Transfer::wait_for_any(deadline - steady_seconds());
        }
    }

  private:
    void reconnect(const std::stop_token& stop) {
        constexpr double seconds_between_tries = 15;
        if (steady_seconds() < next_try_) return;
        next_try_ = steady_seconds() + seconds_between_tries;
        try {
            const Route route = nodes_.route_to_head({.stop = stop});
            stream_.emplace(route.send({"/eth/v1/events?topics=head", {"Accept: text/event-stream"}}));
        } catch (const Retryable& error) {
            log::debug("no events for now: {}", error.what());
        }
    }

    ChainSource& nodes_;
    std::optional<Transfer> stream_;
    double next_try_ = 0;
};

}  // namespace

BeaconNodes::BeaconNodes(const std::vector<NodeUrl>& urls, const FetchPolicy& policy, Wire wire,
                         const std::stop_token& stop)
    : ChainSource(urls, policy, std::make_unique<BeaconApi>(), stop),
      wire_(wire),
      spec_(ask_spec({policy.retry_seconds, stop})) {
    surveyed().set_child_decides_from(spec_.start_of(consensus::Fork::gloas));
}

/// A node that missed a fork falls behind, and its schedule with it, so the spec comes from the furthest.
consensus::ChainSpec BeaconNodes::ask_spec(const RetryBudget& budget) {
    Route route = route_to_head(budget);
    return route.retry("the spec", [&] {
        HttpReply reply = route.ask(json_query("/eth/v1/config/spec"));
        if (reply.status != 200) route.endpoint().reject(reply);
        check_chain(route);
        return consensus::ChainSpec(consensus::Genesis(surveyed().identity().reply), std::move(reply.body));
    });
}

Route::Check BeaconNodes::covering(Position slot, const std::optional<Link>& block) {
    return [=, this](Route& route) {
        const consensus::HeaderReply head = ask_head(route);
        const bool is_validated = !head.optimistic || slot < route.view().settled_end();
        if (head.link.position < slot || !is_validated) throw Retryable("it has fallen back to before slot {}", slot);
        if (!block) return check_chain(route);
        if (block->hash == head.link.hash || block->hash == head.link.parent) return;
        // A node may lack by slot a block that it has just taken.
        auto found = BeaconApi().header_at(route, {}, block->position);
        if (!found) found = BeaconApi().header_of(route, {}, block->hash);
        if (!found || found->hash != block->hash)
            throw Retryable("it lacks the stored block of slot {}", block->position);
    };
}

ChainSource::Answers BeaconNodes::answers(Route& route, const Inquiry& inquiry) {
    const FetchedLoader& loader = inquiry.loader;
    return std::bind_front(
        &DatasetFetch::fetch,
        std::make_shared<DatasetFetch>(
            *this, route, DatasetFetch::Asker{loader.name(), loader.unit(), loader.replies()}, inquiry.questions));
}

void BeaconNodes::give_way(Route& route) {
    // A chain that has halted must not stop history for good.
    constexpr uint64_t most_slots_waited = 4;
    for (uint64_t waited = 0; waited < most_slots_waited && lag_behind_clock(route) >= worrying_lag; ++waited)
        sleep_seconds(static_cast<double>(spec_.slot_duration_ms()) / 1000, route.stop());
}

/// It is 0 for a node that has not been near the clock in this run, such as a copy of an old chain.
uint64_t BeaconNodes::lag_behind_clock(Route& route) {
    constexpr uint64_t near_slots = 64;
    const Position now = std::to_underlying(spec_.first_slot_from({Timestamp::now().unix_seconds + 1}));
    const auto lag_of = [&](Position head) { return back_from(now, head + 1); };
    {
        const std::scoped_lock lock(lags_mutex_);
        const auto known = lags_.find(&route.endpoint());
        if (known == lags_.end() && lag_of(route.view().head.position) > near_slots) return 0;
        if (known != lags_.end() && known->second.measured_in == now) return known->second.slots;
    }
    const uint64_t slots = lag_of(ask_head(route).link.position);
    const std::scoped_lock lock(lags_mutex_);
    if (std::exchange(lags_[&route.endpoint()], {now, slots}).slots < worrying_lag && slots >= worrying_lag)
        log::info("{} is {} slots behind the clock, so history slows down", route.endpoint().url().label(), slots);
    return slots;
}

std::unique_ptr<ChainReader> BeaconNodes::read(Route& route, Range range) {
    return std::make_unique<BeaconReader>(route, range, spec_, wire_);
}

Position BeaconNodes::ask_oldest(Route& route, Position from) {
    return find_oldest(*read(route, {}), from, route.view().head);
}

std::optional<Position> BeaconNodes::first_from(Timestamp time, const RetryBudget& /*budget*/) {
    return std::to_underlying(spec_.first_slot_from(time));
}

std::optional<Timestamp> BeaconNodes::time_of(Position position, const RetryBudget& /*budget*/) {
    return spec_.time_of(consensus::Slot{position});
}

std::unique_ptr<Watch> BeaconNodes::watch() {
    // The stream holds a place among the requests for good.
    constexpr uint32_t least_places = 4;
    if (surveyed().policy().max_in_flight < least_places) return Source::watch();
    return std::make_unique<EventWatch>(*this);
}

}  // namespace chainkeep
