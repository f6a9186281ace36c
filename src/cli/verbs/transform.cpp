#include "cli/servers.hpp"
#include "cli/settings/remembered_job.hpp"
#include "cli/stored_chains.hpp"
#include "cli/verbs/verbs.hpp"
#include "engine/catalog.hpp"
#include "engine/run/sync.hpp"
#include "monitor/health.hpp"

namespace chainkeep::cli {
namespace {

constexpr double retry_seconds = 10;
/// Less than this is the head's, whose files the follower merges once they are finalized.
constexpr uint64_t worth_merging = 1000;

/// False if nothing was.
bool derive_what_is_due(const Options& options, Stores& stores, Run run, const std::stop_token& stop) {
    std::vector<std::string> begun;
    for (Checkpoint& checkpoint : stores.consensus->checkpoints()) begun.push_back(std::move(checkpoint.loader));
    StoredChains chains(options, stores, nullptr, select_loaders(options, begun), {.derived = true}, stop);
    for (Pipeline& pipeline : chains.pipelines)
        pipeline.scope.senders = RememberedJob(options, pipeline.store).options().scope().senders;
    std::atomic<bool> did_any = false;
    run_pipelines(
        chains.pipelines, run,
        [&](const Pipeline& pipeline, Progress& progress, const std::stop_token& group) {
            transform(pipeline, progress, group);
            const uint64_t done =
                progress.done + (pipeline.datasets != nullptr ? pipeline.datasets->progress.done.load() : 0);
            if (done >= (run == Run::once ? 1 : worth_merging)) merge_small_files(pipeline, group);
            if (done > 0) did_any = true;
        },
        stop);
    return did_any;
}

/// What a transformer that goes on holds for a layer, from when the layer appears.
struct Post {
    explicit Post(Store& store) : activity(store.layer(), "deriving") {
        store.migrate(tables_of(store.layer()));
        announcement = announce_transformer(store);
    }

    health::Activity activity;
    std::unique_ptr<Claim> announcement;
};

[[noreturn]] void derive_for_ever(const Options& options, Stores& stores, const std::stop_token& stop) {
    std::map<Layer, Post> posts;
    log::info("deriving what is loaded into {}", stores.consensus->location());
    for (;;) {
        const double started = steady_seconds();
        for (const Layer layer : layers) {
            if (!posts.contains(layer) && stores.of(layer).info()) posts.try_emplace(layer, stores.of(layer));
        }
        for (Post& post : posts | std::views::values) post.activity.begin_pass();
        bool caught_up = true;
        bool did_any = false;
        try {
            did_any = derive_what_is_due(options, stores, Run::again_and_again, stop);
        } catch (const GaveUp& error) {
            log::warning("{}; trying again in {} s", error.what(), retry_seconds);
            caught_up = false;
        }
        for (Post& post : posts | std::views::values) post.activity.end_pass(caught_up);
        if (!did_any)
            sleep_seconds(caught_up ? std::clamp(2 * (steady_seconds() - started), 0.5, retry_seconds) : retry_seconds,
                          stop);
    }
}

int derive_once(const Options& options, bool metrics_by_default, const std::stop_token& stop) {
    check_target(options);
    Stores stores(options, stop);
    const MetricsServer metrics(options, metrics_by_default, stop);
    for (Store* store : stores.existing()) store->migrate(tables_of(store->layer()));
    derive_what_is_due(options, stores, Run::once, stop);
    return 0;
}

}  // namespace

int transform_batch(const Options& options, const std::stop_token& stop) {
    return derive_once(options, /*metrics_by_default=*/false, stop);
}

int transform_run(const Options& options, const std::stop_token& stop) {
    if (!options.follow) return derive_once(options, /*metrics_by_default=*/true, stop);
    check_target(options);
    Stores stores(options, stop);
    const MetricsServer metrics(options, /*by_default=*/true, stop);
    return until_stopped([&] { derive_for_ever(options, stores, stop); });
}

int transform_reprocess(const Options& options, const std::stop_token& stop) {
    check_target(options);
    Stores stores(options, stop);
    const MetricsServer metrics(options, /*by_default=*/false, stop);
    for (Store* store : stores.existing()) store->migrate(tables_of(store->layer()));
    const StoredChains chains(options, stores, nullptr, all_blocks, {.derived = true}, stop);
    run_pipelines(
        chains.pipelines, Run::once,
        [&](const Pipeline& pipeline, Progress& progress, const std::stop_token& group) {
            reprocess(pipeline, target_of(options, pipeline.store), progress, {.stop = group});
        },
        stop);
    return 0;
}

}  // namespace chainkeep::cli
