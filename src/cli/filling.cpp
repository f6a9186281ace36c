#include "cli/filling.hpp"

#include "catalogue/loaders.hpp"
#include "catalogue/network.hpp"
#include "cli/contracts.hpp"
#include "cli/dry_run.hpp"
#include "cli/nodes.hpp"
#include "cli/output/cost_output.hpp"
#include "cli/output/quantities.hpp"
#include "cli/roster.hpp"
#include "cli/settings/remembered_job.hpp"
#include "cli/settings/selection.hpp"
#include "cli/wiring.hpp"
#include "consensus/payments/loader.hpp"
#include "contracts/registry.hpp"
#include "engine/follow/follow.hpp"
#include "engine/sync.hpp"
#include "execution/loader.hpp"
#include "net/traffic.hpp"
#include "staking/stored_labels.hpp"

namespace chainkeep::cli {
namespace {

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
    /// With `trial`, it only samples, into that one's store.
    Filling(Options options, Stage last_stage, const Stores& stores, const std::stop_token& stop,
            DryRun* trial = nullptr)
        : options_(std::move(options)),
          last_stage_(last_stage),
          real_(stores),
          trial_(trial),
          stores_(trial != nullptr ? trial->scratch() : stores),
          stop_(stop),
          has_events_(!options_.rpc_urls.empty() && wants_events(options_, *stores.execution, last_stage)),
          nodes_(without_idle_beacon(), stores, stop) {
        if (options_.slots_back)
            options_.start_slot = back_from(nodes_.beacon->view().head.position, *options_.slots_back);
        if (options_.blocks_back)
            options_.start_block = back_from(nodes_.rpc->view().head.position, *options_.blocks_back);
    }

    /// The free space of a new store, if no start was given and the whole chain might not fit in it.
    std::optional<uint64_t> room_that_may_not_do() {
        constexpr uint64_t most_bytes_a_position = 1 << 20;
        uint64_t positions = 0;
        for (const Layer layer : layers) {
            Source* source = nodes_.of(layer);
            const Bounds bounds = bounds_of(layer, options_, nodes_);
            if (source == nullptr || options_.follow || bounds.has_start() || has_only_contracts(layer) ||
                (layer == Layer::execution && !wants_execution_blocks()) ||
                (real_.of(layer).info() && !real_.of(layer).checkpoints().empty()))
                continue;
            positions += std::min(bounds.range().end, source->view().end());
        }
        const auto free_bytes = positions > 0 ? real_.execution->free_bytes() : std::nullopt;
        return free_bytes && *free_bytes / most_bytes_a_position < positions ? free_bytes : std::nullopt;
    }

    void run() {
        for (bool is_first = true;; is_first = false) {
            Wiring wiring(options_, stores_, &nodes_);
            if (nodes_.beacon) add_layer(Layer::consensus, wiring, is_first);
            if (nodes_.rpc && (has_events_ || wants_execution_blocks())) add_layer(Layer::execution, wiring, is_first);
            if (trial_ != nullptr)
                return void(wiring.run(Repeats::again_and_again, std::bind_front(&Filling::work, this), stop_));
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
        } catch (const traffic::BudgetSpent&) {
            throw;
        } catch (const Interrupted&) {
            throw_if_stopped(stop_);
            return false;
        }
    }

    /// Beside validators, an execution node is there for their payments, unless its blocks were asked for too.
    bool wants_execution_blocks() const {
        if (!options_.loaders.empty() || !is_staking_) return !select_loaders(options_, Layer::execution).empty();
        return options_.start_block || options_.end_block ||
               (real_.execution->info() && real_.execution->checkpoint(execution::blocks_info().name));
    }

    /// `--validators`, with an index in place of each key that the chain has.
    ValidatorList resolve_validators(const ValidatorList& given) {
        is_staking_ = !given.empty();
        if (given.all || given.empty()) return given;
        if (!roster_) roster_.emplace(given, *nodes_.beacon, *stores_.consensus, options_.fetch_policy().retry_seconds);
        options_.follow&& trial_ == nullptr ? roster_->await_one(stop_) : roster_->resolve(stop_);
        return roster_->list();
    }

    bool has_only_contracts(Layer layer) const {
        return has_events_ && cli::has_only_contracts(options_, real_.of(layer), *stores_.execution);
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
        log::info("{} the {} layer of {} {} {}", trial_ != nullptr ? "sampling" : "indexing", name_of(layer),
                  info.network_name, trial_ != nullptr ? "for" : "into", real_.of(layer).location());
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
        if (trial_ != nullptr) return trial_->sample(indexer, bounds, budget(group));
        options_.follow ? follow(indexer, bounds, options_.poll_ms / 1000.0, budget(group))
                        : chainkeep::sync(indexer, bounds, budget(group));
    }

    Options options_;
    Stage last_stage_;
    const Stores& real_;
    DryRun* trial_;
    /// Where it writes.
    const Stores& stores_;
    const std::stop_token& stop_;
    bool has_events_;
    Nodes nodes_;
    Bounds event_bounds_;
    bool is_staking_ = false;
    std::optional<Roster> roster_;
};

void refuse_unless_it_fits(const Options& options, Stage last_stage, const Stores& stores, uint64_t free_bytes,
                           const std::stop_token& stop) {
    DryRun trial(options, stores, stop);
    Filling(options, last_stage, stores, stop, &trial).run();
    const LoaderCost total = total_of(trial.costs());
    const auto disk_bytes = static_cast<uint64_t>(*total.disk_bytes);
    if (disk_bytes <= free_bytes) return;
    throw Error(
        "the whole chain would take about {} and {:.0f} calls, and the store has {} free; give --since 7d or another "
        "start, or {} 0 to begin at the first block all the same",
        size_text(disk_bytes), *total.calls, size_text(free_bytes),
        options.beacon_urls.empty() ? "--start-block" : "--start-slot");
}

}  // namespace

void fill(const Options& options, Stage last_stage, const Stores& stores, const std::stop_token& stop) {
    Filling filling(options, last_stage, stores, stop);
    if (const auto free_bytes = filling.room_that_may_not_do())
        refuse_unless_it_fits(options, last_stage, stores, *free_bytes, stop);
    filling.run();
}

void print_estimate(const Options& options, const Stores& stores, const std::stop_token& stop) {
    DryRun trial(options, stores, stop);
    Filling(options, Stage::transform, stores, stop, &trial).run();
    print_costs(trial.costs(), stores.execution->free_bytes(), options);
}

}  // namespace chainkeep::cli
