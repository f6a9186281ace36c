#include "node/beacon.hpp"

#include "codec/text.hpp"

namespace chainkeep {
namespace {

using consensus::BlockRecord;
using consensus::Wire;

Query json_query(std::string path) {
    return {std::move(path), {"Accept: application/json"}};
}

std::string get_json(Route& route, std::string path) {
    HttpReply reply = route.ask(json_query(std::move(path)));
    if (reply.status != 200) route.endpoint().reject(reply);
    return std::move(reply.body);
}

std::optional<consensus::HeaderReply> get_header(Route& route, std::string_view block_id) {
    const HttpReply reply = route.ask(json_query(fmt::format("/eth/v1/beacon/headers/{}", block_id)));
    if (reply.status == 404) return std::nullopt;
    if (reply.status != 200) route.endpoint().reject(reply);
    return consensus::decode_header(reply.body);
}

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
        const auto header = route_.retry(fmt::format("the header of slot {}", slot),
                                         [&] { return get_header(route_, std::to_string(slot)); });
        return header && header->link.position == slot ? std::optional(header->link) : std::nullopt;
    }

    std::optional<Link> header_of(const Hash& hash) override {
        const std::string root = to_hex(hash);
        return route_.retry(fmt::format("the header of {}", root), [&] -> std::optional<Link> {
            const auto header = get_header(route_, root);
            if (!header) return std::nullopt;
            if (header->link.hash != hash) throw BadData("it gave the header of another block");
            return header->link;
        });
    }

    Link tip() override { return route_.endpoint().view()->tip_for(range_); }

  private:
    Query query(const std::string& path) const {
        if (wire_ == Wire::json || route_.endpoint().refuses_ssz) return json_query(path);
        return {path, {"Accept: application/octet-stream;q=1.0,application/json;q=0.9"}};
    }

    /// Nothing for a 404.
    std::optional<consensus::Reply> body_of(HttpReply reply, const std::string& path) {
        if (wire_ == Wire::ssz && (reply.status == 406 || reply.status == 415)) {
            route_.endpoint().refuses_ssz = true;
            reply = route_.ask(query(path));
        }
        if (reply.status == 404) return std::nullopt;
        if (reply.status != 200) route_.endpoint().reject(reply);
        const bool binary = to_lower(reply.content_type).starts_with("application/octet-stream");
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
        const Route route = nodes_.route_to_head({.stop = stop});
        if (steady_seconds() < next_try_ || route.endpoint().rest_seconds() > 0) return;
        next_try_ = steady_seconds() + seconds_between_tries;
        stream_.emplace(route.send({"/eth/v1/events?topics=head", {"Accept: text/event-stream"}}));
    }

    ChainSource& nodes_;
    std::optional<Transfer> stream_;
    double next_try_ = 0;
};

}  // namespace

BeaconNodes::BeaconNodes(const std::vector<NodeUrl>& urls, const FetchPolicy& policy, Wire wire,
                         const std::stop_token& stop)
    : ChainSource(urls, policy), wire_(wire) {
    // A node that missed a fork falls behind, and its schedule with it, so the spec comes from the furthest.
    survey({policy.first_contact_seconds, stop});
    Route route = route_to_head({policy.retry_seconds, stop});
    spec_ = route.retry("the spec",
                        [&] { return consensus::ChainSpec(*genesis_, get_json(route, "/eth/v1/config/spec")); });
    blocks_.emplace(*spec_);
}

void BeaconNodes::admit(Route& route) {
    const auto genesis = route.retry("a beacon node's genesis", [&] {
        const HttpReply reply = route.ask(json_query("/eth/v1/beacon/genesis"));
        if (reply.status == 200) return consensus::Genesis(reply.body);
        throw Retryable("{}{}", route.endpoint().describe(reply),
                        reply.status == 404 || reply.status == 405 ? "; is that the URL of a Beacon API?" : "");
    });
    if (!genesis_) genesis_ = genesis;
    if (genesis.network_id() != genesis_->network_id()) {
        throw Error("the beacon nodes are of different networks: {} has {}, and another has {}",
                    route.endpoint().url().label(), genesis.network_id(), genesis_->network_id());
    }
}

ChainView BeaconNodes::ask_view(Route& route) {
    return route.retry("the head", [&] {
        const auto finalized = get_header(route, "finalized");
        const auto head = get_header(route, "head");
        if (!head) throw Retryable("HTTP 404");
        // An optimistic block may yet be withdrawn, so the chain ends for us before it.
        // A head below the finalized block is a lagging backend's, and would hide that the stored blocks are orphans.
        const bool lags = finalized && finalized->link.position > head->link.position;
        const auto trusted = head->optimistic || lags ? finalized : head;
        if (!trusted || trusted->optimistic)
            throw Retryable("its blocks are optimistic, as its execution client has not caught up");
        return ChainView{trusted->link, finalized ? std::optional(finalized->link) : std::nullopt,
                         spec_ ? spec_->start_of(consensus::Fork::gloas) : no_end};
    });
}

std::unique_ptr<ChainReader> BeaconNodes::read(Route& route, Range range) {
    return std::make_unique<BeaconReader>(route, range, *spec_, wire_);
}

Position BeaconNodes::ask_oldest(Route& route, Position from) {
    return find_oldest(*read(route, {}), from, route.endpoint().view()->head);
}

std::optional<Position> BeaconNodes::first_from(Timestamp time, const Effort& /*effort*/) {
    return std::to_underlying(spec_->first_slot_from(time));
}

std::unique_ptr<Watch> BeaconNodes::watch() {
    return std::make_unique<EventWatch>(*this);
}

}  // namespace chainkeep
