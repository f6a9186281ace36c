#include "engine/sync.hpp"

#include "catalogue/loaders.hpp"
#include "catalogue/network.hpp"
#include "cli/contracts.hpp"
#include "cli/nodes.hpp"
#include "cli/roster.hpp"
#include "cli/servers.hpp"
#include "cli/settings/remembered_job.hpp"
#include "cli/settings/selection.hpp"
#include "cli/verbs/verbs.hpp"
#include "cli/wiring.hpp"
#include "consensus/payments/loader.hpp"
#include "contracts/registry.hpp"
#include "engine/follow/follow.hpp"
#include "execution/loader.hpp"
#include "staking/stored_labels.hpp"

namespace chainkeep::cli {
namespace {

void check_bounds(const Options& options, Layer layer) {
    const Bounds bounds = options.bounds(layer);
    const std::string_view unit = unit_of(layer);
    const bool counts_back = (layer == Layer::consensus ? options.slots_back : options.blocks_back).has_value();
    if (counts_back && options.since) throw UsageError("give --since or --start-{}, not both", unit);
    if ((bounds.start || bounds.end || counts_back) &&
        (layer == Layer::consensus ? options.beacon_urls : options.rpc_urls).empty()) {
        throw UsageError("--start-{0} and --end-{0} need a node from {1}", unit,
                         layer == Layer::consensus ? "--beacon" : "--rpc");
    }
    options.check_bounds(layer);
}

/// What `load` takes, as beacon-indexer does, when it is given no node.
Options with_default_node(Options options) {
    if (options.beacon_urls.empty() && options.rpc_urls.empty()) options.beacon_urls = {"http://localhost:5052"};
    return options;
}

/// A layer that has no bounds of its own takes the other's.
Bounds bounds_of(Layer layer, const Options& options, Nodes& nodes) {
    Bounds bounds = options.bounds(layer);
    if (bounds.start || bounds.end || !nodes.beacon || !nodes.rpc) return bounds;
    const Layer other_layer = layer == Layer::consensus ? Layer::execution : Layer::consensus;
    const Bounds other = options.bounds(other_layer);
    bounds.borrowed = {nodes.of(other_layer), other.start, other.end};
    return bounds;
}

/// Contracts are indexed along with whatever else is, unless `--loaders` leaves them out.
bool wants_events(const Options& options, StoreReader& execution, Stage last_stage) {
    const bool is_named =
        std::ranges::contains(select_loaders(options, Layer::execution), &execution::events_info(), &Selected::loader);
    if (is_named && last_stage == Stage::load)
        throw UsageError("events are decoded as they are fetched; use chainkeep sync for them");
    return is_named || !options.contracts.empty() ||
           (last_stage != Stage::load && options.loaders.empty() && definitions_number(execution) > 0);
}

/// One verb's way from its settings to the layers that it fills.
class Filling {
  public:
    Filling(Options options, Stage last_stage, const Stores& stores, const std::stop_token& stop)
        : options_(std::move(options)),
          last_stage_(last_stage),
          stores_(stores),
          stop_(stop),
          has_events_(!options_.rpc_urls.empty() && wants_events(options_, *stores.execution, last_stage)),
          nodes_(without_idle_beacon(), stores, stop) {
        if (options_.slots_back)
            options_.start_slot = back_from(nodes_.beacon->view().head.position, *options_.slots_back);
        if (options_.blocks_back)
            options_.start_block = back_from(nodes_.rpc->view().head.position, *options_.blocks_back);
    }

    void run() {
        for (bool is_first = true;; is_first = false) {
            Wiring wiring(options_, stores_, &nodes_);
            if (nodes_.beacon) add_layer(Layer::consensus, wiring, is_first);
            if (nodes_.rpc && (has_events_ || wants_execution_blocks())) add_layer(Layer::execution, wiring, is_first);
            try {
                if (!options_.follow)
                    return void(wiring.run(Repeats::never, std::bind_front(&Filling::work, this), stop_));
                if (follow_until_validators_change(wiring)) return;
                log::info("--validators now names {} validators; going on with those", roster_->labels().size());
            } catch (const execution::ContractsChanged&) {
                log::info("another command has changed the store's contracts; going on with those");
            }
        }
    }

  private:
    /// False if it has ended because they did.
    bool follow_until_validators_change(Wiring& wiring) {
        std::stop_source restart;
        const std::stop_callback pass_on(stop_, [&] { restart.request_stop(); });
        const std::jthread watcher([&](const std::stop_token& ended) {
            if (!roster_) return;
            until_stopped([&] { roster_->await_change(ended); });
            restart.request_stop();
        });
        try {
            wiring.run(Repeats::following, std::bind_front(&Filling::work, this), restart.get_token());
            return true;
        } catch (const Interrupted&) {
            throw_if_stopped(stop_);
            return false;
        }
    }

    /// Beside validators, an execution node is there for their payments, unless its blocks were asked for too.
    bool wants_execution_blocks() const {
        if (!options_.loaders.empty() || !is_staking_) return !select_loaders(options_, Layer::execution).empty();
        return options_.start_block || options_.end_block ||
               (stores_.execution->info() && stores_.execution->checkpoint(execution::blocks_info().name));
    }

    /// `--validators`, with an index in place of each key that the chain has.
    ValidatorList resolve_validators(const ValidatorList& given) {
        is_staking_ = !given.empty();
        if (given.all || given.empty()) return given;
        if (!roster_) roster_.emplace(given, *nodes_.beacon, *stores_.consensus, options_.fetch_policy().retry_seconds);
        options_.follow ? roster_->await_one(stop_) : roster_->resolve(stop_);
        return roster_->list();
    }

    bool has_only_contracts(Layer layer) const {
        return has_events_ && cli::has_only_contracts(options_, stores_.of(layer), *stores_.execution);
    }

    /// A beacon node in the environment must not turn a run for contracts into one for a whole chain.
    Options without_idle_beacon() const {
        Options options = options_;
        const bool is_idle =
            has_only_contracts(Layer::consensus) || (has_events_ && select_loaders(options_, Layer::consensus).empty());
        if (is_idle && !options.start_slot && !options.slots_back && !options.end_slot) options.beacon_urls.clear();
        return options;
    }

    Selection selection_of(Layer layer, const Options& job) const {
        const auto is_events = [](const Selected& one) { return one.loader == &execution::events_info(); };
        Selection selection =
            has_only_contracts(layer) ? Selection() : select_loaders(job, layer, {"rewards", "validators"});
        std::erase_if(selection, is_events);
        // They are worked out from the derived blocks, and from an execution node's receipts.
        if (const auto payments = std::ranges::find(selection, &consensus::payments_info(), &Selected::loader);
            payments != selection.end() && (last_stage_ == Stage::load || !nodes_.rpc)) {
            if (!job.loaders.empty())
                throw UsageError("proposer_payments needs chainkeep sync, with nodes from --beacon and --rpc");
            selection.erase(payments);
        }
        // At the head, only the blocks can tell a reorg.
        if (options_.follow && (selection.empty() ? !has_events_ : !selection.front().loader->is_chain()))
            selection.insert(selection.begin(), {loaders_of(layer).front()});
        if (layer == Layer::execution && has_events_) selection.push_back({&execution::events_info()});
        return selection;
    }

    /// Gives the store a layer's network, and adds the layer to the run.
    void add_layer(Layer layer, Wiring& wiring, bool is_first) {
        Store& store = stores_.of(layer);
        const bool is_consensus = layer == Layer::consensus;
        RememberedJob job(options_, store);
        const Selection selection = selection_of(layer, job.options());

        std::optional<ValidatorList> validators;
        if (is_consensus) validators = resolve_validators(job.options().validators);
        const StoreInfo info = is_consensus ? adopt_network(store, nodes_.beacon->spec(), options_.chunk_size)
                                            : adopt_network(store, nodes_.rpc->chain(), options_.chunk_size);
        log::info("indexing the {} layer of {} into {}", name_of(layer), info.network_name, store.location());
        job.tell();
        // A daily backfill of snapshots must not become the job of the follower beside it.
        if (last_stage_ == Stage::load && !options_.follow) job.keep_last_loaders();
        if (!is_consensus && has_events_ && is_first) add_contracts();
        job.save(validators);
        if (is_consensus && roster_) {
            staking::write_labels(store, roster_->labels());
            wiring.note_idle(roster_->labels());
        }

        Scope scope = job.options().scope();
        if (last_stage_ == Stage::load) {
            scope = {.raw = true, .options = scope.options};
            scope.options.erase(std::string(execution::senders_option));
        }
        wiring.add(layer, selection, scope, validators.transform(&ValidatorList::filter));
    }

    void add_contracts() {
        event_bounds_ = bounds_of(Layer::execution, options_, nodes_);
        event_bounds_.resolve_times(*nodes_.rpc, budget(stop_));
        if (event_bounds_.since) throw GaveUp("the node has no blocks from {} on yet", to_iso(*event_bounds_.since));
        define_contracts(options_, *stores_.execution, &*nodes_.rpc, event_bounds_.start, stop_);
    }

    RetryBudget budget(const std::stop_token& stop) const { return {options_.fetch_policy().retry_seconds, stop}; }

    /// A run with no start begins where the contracts do, and none begins after a factory.
    Bounds bounds_for(const execution::EventsLoader& events) const {
        Bounds bounds = event_bounds_;
        stores_.execution->commit(MoveStart{events.name(), events.definitions().blocks().begin});
        if (bounds.start) bounds.start = std::min(*bounds.start, events.sequential_from());
        return bounds;
    }

    void work(Indexer& indexer, const std::stop_token& group) {
        const auto* events = indexer.chain().as<execution::EventsLoader>();
        const Bounds bounds =
            events != nullptr ? bounds_for(*events) : bounds_of(indexer.store.layer(), options_, nodes_);
        options_.follow ? follow(indexer, bounds, options_.poll_ms / 1000.0, budget(group))
                        : chainkeep::sync(indexer, bounds, budget(group));
    }

    Options options_;
    Stage last_stage_;
    const Stores& stores_;
    const std::stop_token& stop_;
    bool has_events_;
    Nodes nodes_;
    Bounds event_bounds_;
    bool is_staking_ = false;
    std::optional<Roster> roster_;
};

int fill(const Options& options, Stage last_stage, const std::stop_token& stop) {
    if (!options.contracts.empty() && options.rpc_urls.empty())
        throw UsageError(
            "contracts need a node from --rpc; with none, chainkeep transform batch decodes what the store has");
    if (options.beacon_urls.empty() && options.rpc_urls.empty()) {
        throw UsageError("give a node with --beacon URL or --rpc URL, or set BEACON_NODE_URL or ETH_RPC_URL");
    }
    for (const Layer layer : layers) check_bounds(options, layer);
    const bool wants_execution = !select_loaders(options, Layer::execution).empty();
    if (options.beacon_urls.empty() && (!options.validators.empty() || !wants_execution))
        throw UsageError("these loaders need a node from --beacon");

    const Stores stores(options, stop);
    const MetricsServer metrics(
        options, (options.follow && !options.serve) || last_stage == Stage::load ? Metrics::on : Metrics::off, stop);
    std::optional<ApiServer> api;
    if (options.serve) api.emplace(options, stop);

    Filling filling(options, last_stage, stores, stop);
    if (options.follow) return until_stopped([&] { filling.run(); });
    filling.run();
    return 0;
}

}  // namespace

int sync(const Options& options, const std::stop_token& stop) {
    return fill(options, Stage::transform, stop);
}

int load_backfill(const Options& options, const std::stop_token& stop) {
    return fill(with_default_node(options), Stage::load, stop);
}

int load_realtime(const Options& options, const std::stop_token& stop) {
    Options following = with_default_node(options);
    following.follow = true;
    return fill(following, Stage::load, stop);
}

}  // namespace chainkeep::cli
