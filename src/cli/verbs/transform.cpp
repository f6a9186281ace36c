#include "catalogue/loaders.hpp"
#include "cli/contracts.hpp"
#include "cli/notice_poster.hpp"
#include "cli/roster.hpp"
#include "cli/servers.hpp"
#include "cli/settings/remembered_job.hpp"
#include "cli/verbs/verbs.hpp"
#include "cli/wiring.hpp"
#include "engine/sync.hpp"
#include "monitor/health.hpp"

namespace chainkeep::cli {
namespace {

using Pass = health::Activity::Pass;

constexpr double retry_seconds = 10;

/// False if nothing was.
bool derive_what_is_due(const Options& options, const Stores& stores, Repeats repeats, const std::stop_token& stop) {
    Wiring wiring(options, stores, nullptr);
    std::optional<consensus::ValidatorFilter> validators;
    if (!options.validators.empty()) validators = stored_filter(options.validators, *stores.consensus);
    for (const Layer layer : layers) {
        Store& store = stores.of(layer);
        std::vector<std::string> begun;
        for (Checkpoint& checkpoint : store.checkpoints()) begun.push_back(std::move(checkpoint.loader));
        begun.emplace_back(execution::events_info().name);
        const Selection selection = select_loaders(options, layer, begun);
        if (!selection.empty())
            wiring.add(layer, selection,
                       {.derived = true, .options = RememberedJob(options, store).options().scope().options},
                       validators);
    }
    return wiring.run(repeats, transform, stop);
}

void add_given_contracts(const Options& options, const Stores& stores, const std::stop_token& stop) {
    if (options.contracts.empty()) return;
    if (!stores.execution->info())
        throw UsageError("the store has no execution layer to decode; run chainkeep sync with --rpc URL");
    stores.migrate();
    define_contracts(options, *stores.execution, nullptr, std::nullopt, stop);
}

/// What a transformer that goes on holds for a layer, from when the layer appears.
struct Post {
    Post(Store& store, const Options& options) : activity(store.layer(), "deriving") {
        store.migrate(StoredTables(store).all);
        announcement = announce_transformer(store);
        Intent intent{.range = all_positions, .derives = true, .follows = true};
        std::vector<std::string> all;
        for (const LoaderInfo* loader : loaders_of(store.layer())) all.emplace_back(loader->name);
        for (const Selected& one : select_loaders(options, store.layer(), all))
            intent.loaders.emplace_back(one.loader->name);
        poster.emplace(options, store.layer(), "transformer", std::move(intent), std::vector<Meter>());
    }

    health::Activity activity;
    std::unique_ptr<Claim> announcement;
    std::optional<NoticePoster> poster;
};

[[noreturn]] void derive_for_ever(const Options& options, const Stores& stores, const std::stop_token& stop) {
    std::map<Layer, Post> posts;
    log::info("deriving what is loaded into {}", stores.consensus->location());
    for (;;) {
        const double started = steady_seconds();
        for (const Layer layer : layers) {
            if (!posts.contains(layer) && stores.of(layer).info()) posts.try_emplace(layer, stores.of(layer), options);
        }
        for (Post& post : posts | std::views::values) post.activity.begin_pass();
        bool caught_up = true;
        bool did_any = false;
        try {
            did_any = derive_what_is_due(options, stores, Repeats::again_and_again, stop);
        } catch (const GaveUp& error) {
            log::warning("{}; trying again in {} s", error.what(), retry_seconds);
            caught_up = false;
        } catch (const execution::ContractsChanged&) {
            continue;
        }
        for (Post& post : posts | std::views::values)
            post.activity.end_pass(caught_up ? Pass::caught_up : Pass::behind);
        if (!did_any)
            sleep_seconds(caught_up ? std::clamp(2 * (steady_seconds() - started), 0.5, retry_seconds) : retry_seconds,
                          stop);
    }
}

int derive_once(const Options& options, Metrics by_default, const std::stop_token& stop) {
    check_target(options);
    const Stores stores(options, stop);
    const MetricsServer metrics(options, by_default, stop);
    stores.migrate();
    add_given_contracts(options, stores, stop);
    derive_what_is_due(options, stores, Repeats::never, stop);
    return 0;
}

}  // namespace

int transform_batch(const Options& options, const std::stop_token& stop) {
    return derive_once(options, Metrics::off, stop);
}

int transform_run(const Options& options, const std::stop_token& stop) {
    if (!options.follow) return derive_once(options, Metrics::on, stop);
    check_target(options);
    const Stores stores(options, stop);
    const MetricsServer metrics(options, Metrics::on, stop);
    add_given_contracts(options, stores, stop);
    return until_stopped([&] { derive_for_ever(options, stores, stop); });
}

int transform_reprocess(const Options& options, const std::stop_token& stop) {
    check_target(options);
    const Stores stores(options, stop);
    const MetricsServer metrics(options, Metrics::off, stop);
    stores.migrate();
    Wiring wiring(options, stores, nullptr);
    wiring.add_stored_layers();
    wiring.run(
        Repeats::never,
        [&](Indexer& indexer, const std::stop_token& group) {
            reprocess(indexer, wiring.target_of(indexer), {.stop = group});
        },
        stop);
    return 0;
}

}  // namespace chainkeep::cli
