#include "cli/wiring.hpp"

#include <fmt/ranges.h>

#include "base/log.hpp"
#include "catalogue/loaders.hpp"
#include "catalogue/network.hpp"
#include "cli/output/progress_display.hpp"
#include "cli/settings/remembered_job.hpp"
#include "monitor/health.hpp"

namespace chainkeep::cli {

void Wiring::add(Layer layer, const Selection& selection, Scope scope,
                 const std::optional<consensus::ValidatorFilter>& validators) {
    Store& store = stores_.of(layer);
    Source* source = nodes_ != nullptr ? nodes_->of(layer) : nullptr;
    if (layer == Layer::execution) {
        const auto chain = stored_chain(store);
        if (!chain) return;
        catalogues_.push_back(catalogue_of(source != nullptr ? nodes_->rpc->chain() : *chain));
    } else {
        const auto spec = stored_spec(store);
        if (!spec) return;
        note_forks(*spec);
        const auto filters = filters_of(store, &store);
        // All of mainnet's duties are 200 million rows a day, so nobody gets them without asking.
        if (validators || std::ranges::any_of(selection, [](const Selected& one) { return !one.loader->is_chain(); }))
            set_option(scope.options, consensus::Filters::option,
                       validators ? filters->id_of(*validators) : filters->all_given());
        catalogues_.push_back(catalogue_of(*spec, filters));
    }
    Indexer& indexer = *indexers_.emplace_back(
        std::make_unique<Indexer>(catalogues_.back(), store, source, cross_check_, std::move(scope)));
    for (const auto& [loader, named] : selection)
        indexer.chosen.emplace_back(*indexer.catalogue.find(loader->name), named);
}

void Wiring::add_stored_layers() {
    for (const Layer layer : layers) {
        const Scope remembered = RememberedJob(options_, stores_.of(layer)).options().scope();
        add(layer, {{loaders_of(layer).front()}}, {.derived = true, .options = remembered.options});
    }
}

bool Wiring::run(Repeats repeats, const std::function<void(Indexer&, const std::stop_token&)>& work,
                 const std::stop_token& stop) {
    std::vector<Meter> meters;
    std::vector<std::string> failures(indexers_.size());
    std::atomic<size_t> running = indexers_.size();
    std::vector<Task> tasks;
    for (size_t i = 0; i < indexers_.size(); ++i) {
        Indexer& indexer = *indexers_[i];
        const std::string_view unit = unit_of(indexer.store.layer());
        indexer.workers = options_.worker_count(indexers_.size());
        indexer.is_following = repeats != Repeats::never;
        meters.push_back({fmt::format("{}s", unit), indexer.of_chain});
        meters.push_back({fmt::format("{}s of other loaders", unit), indexer.of_others});
        tasks.emplace_back([&, i](const std::stop_token& group) {
            // Work that goes on knows itself when it has caught up.
            std::optional<health::Activity> activity;
            if (repeats == Repeats::never) activity.emplace(indexers_[i]->store.layer(), "its range");
            try {
                work(*indexers_[i], group);
            } catch (const GaveUp& error) {
                failures[i] = error.what();
            }
            // The other may be following, and never end.
            if (--running > 0 && !failures[i].empty()) log::warning("{}; the other layer goes on", failures[i]);
        });
    }
    ProgressDisplay display(meters);
    run_together(tasks, stop);
    std::erase(failures, "");
    if (!failures.empty()) throw GaveUp("{}", fmt::join(failures, "; "));
    const bool did_any = display.finish();
    if (!did_any && repeats != Repeats::again_and_again) log::info("nothing was due");
    return did_any;
}

int until_stopped(const std::function<void()>& work) {
    try {
        work();
    } catch (const Interrupted&) {
        log::debug("stopped");
    }
    return 0;
}

}  // namespace chainkeep::cli
