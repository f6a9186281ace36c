#include "cli/wiring.hpp"

#include <fmt/ranges.h>

#include "base/log.hpp"
#include "catalogue/loaders.hpp"
#include "catalogue/network.hpp"
#include "cli/notice_poster.hpp"
#include "cli/output/progress_display.hpp"
#include "cli/settings/remembered_job.hpp"
#include "consensus/books/loader.hpp"
#include "monitor/health.hpp"

namespace chainkeep::cli {
namespace {

std::vector<Meter> meters_of(const Indexer& indexer) {
    const std::string_view unit = unit_of(indexer.store.layer());
    return {{fmt::format("{}s{}", unit, indexer.sparse_source != nullptr ? " of events" : ""), indexer.of_chain},
            {fmt::format("{}s of other loaders", unit), indexer.of_others}};
}

Intent intent_of(const Wiring& wiring, const Indexer& indexer, Range range) {
    Intent intent{.range = range,
                  .fetches = indexer.source != nullptr || wiring.purpose == Purpose::importing,
                  .derives = indexer.scope.derived,
                  .follows = indexer.is_following,
                  .options = indexer.scope.options};
    const auto add = [&](const Loader* loader) { intent.loaders.emplace_back(loader->name()); };
    if (wiring.purpose == Purpose::filling) {
        for (const Chosen& chosen : indexer.chosen) add(&chosen.loader);
    } else {
        std::ranges::for_each(wiring.target_of(indexer).loaders, add);
    }
    return intent;
}

std::unique_ptr<NoticePoster> post_notices(const Wiring& wiring, Indexer& indexer, const Options& options) {
    const Intent intent = intent_of(wiring, indexer, options.bounds(indexer.store.layer()).range());
    if (intent.loaders.empty()) return nullptr;
    auto poster = std::make_unique<NoticePoster>(options, indexer.store.layer(), indexer.chain().name(), intent,
                                                 meters_of(indexer));
    indexer.on_plan = [&, &posting = *poster](Range range) { posting.set_intent(intent_of(wiring, indexer, range)); };
    return poster;
}

}  // namespace

void Wiring::add(Layer layer, const Selection& selection, Scope scope,
                 const std::optional<consensus::ValidatorFilter>& validators) {
    Store& store = stores_.of(layer);

    if (layer == Layer::execution) {
        const auto chain = stored_chain(store);
        if (!chain) return;
        catalogues_[layer] = catalogue_of(nodes_ != nullptr && nodes_->rpc ? nodes_->rpc->chain() : *chain, store);
    } else {
        const auto spec = stored_spec(store);
        if (!spec) return;
        note_forks(*spec);
        const auto filters = filters_of(store, &store);
        for (const auto& [index, validator] : idle_) filters->note_idle(index, validator.idle_until);
        if (std::ranges::contains(selection, &consensus::books_info(), &Selected::loader))
            set_option(scope.options, Snapshots::option,
                       (Snapshots::of(scope.options) | Snapshots{.daily = true}).text());
        // All of mainnet's duties are 200 million rows a day, so nobody gets them without asking.
        if (validators || std::ranges::any_of(selection, [](const Selected& one) { return !one.loader->is_chain(); }))
            set_option(scope.options, consensus::Filters::option,
                       validators ? filters->id_of(*validators) : filters->all_given());
        catalogues_[layer] = catalogue_of(*spec, filters);
    }
    for (const Loader* loader : catalogues_[layer].loaders()) {
        if (const auto* chain = loader->as<ChainLoader>()) add_chain(*chain, selection, scope);
    }
}

void Wiring::add_chain(const ChainLoader& chain, const Selection& selection, Scope scope) {
    const Layer layer = chain.info().layer;
    const Catalogue& part = parts_.emplace_back(catalogues_[layer].part_of(chain));
    auto indexer = std::make_unique<Indexer>(part, stores_.of(layer), nodes_ != nullptr ? nodes_->of(layer) : nullptr,
                                             cross_check_, std::move(scope));
    if (nodes_ != nullptr)
        indexer->other_source = nodes_->of(layer == Layer::consensus ? Layer::execution : Layer::consensus);
    for (const auto& [info, named] : selection) {
        if (const Loader* loader = part.find(info->name)) indexer->chosen.emplace_back(*loader, named);
    }
    if (indexer->chosen.empty()) return;
    if (const auto* events = chain.as<execution::EventsLoader>()) {
        if (events->definitions_number() == 0) return;
        const bool follows_blocks =
            options_.follow && std::ranges::contains(selection, &execution::blocks_info(), &Selected::loader);
        indexer->sparse_source =
            &events_.emplace(*events, indexer->store, indexer->source != nullptr ? &*nodes_->rpc : nullptr,
                             follows_blocks ? Blocks::being_stored : Blocks::as_stored);
        set_option(indexer->scope.options, execution::strict_option, options_.strict ? "true" : "");
    }
    indexers_.push_back(std::move(indexer));
}

Target Wiring::target_of(const Indexer& indexer) const {
    Target target = cli::target_of(options_, indexer.store, catalogues_.at(indexer.store.layer()));
    std::erase_if(target.loaders,
                  [&](const Loader* loader) { return indexer.catalogue.find(loader->name()) == nullptr; });
    return target;
}

void Wiring::add_stored_layers() {
    purpose = Purpose::mending;
    for (const Layer layer : layers) {
        const Scope remembered = RememberedJob(options_, stores_.of(layer)).options().scope();
        Selection chains;
        for (const LoaderInfo* loader : loaders_of(layer) | std::views::filter(&LoaderInfo::is_chain))
            chains.push_back({loader});
        add(layer, chains, {.derived = true, .options = remembered.options});
    }
}

bool Wiring::run(Repeats repeats, const std::function<void(Indexer&, const std::stop_token&)>& work,
                 const std::stop_token& stop) {
    const auto take_turns = [&](const auto& one, const auto& next) {
        return repeats != Repeats::following && &one->store == &next->store;
    };
    const auto groups = indexers_ | std::views::chunk_by(take_turns) | std::ranges::to<std::vector>();
    std::vector<Meter> meters;
    std::vector<std::unique_ptr<NoticePoster>> posters;
    posters.reserve(indexers_.size());
    // Work that is begun again and again keeps one notice across its runs.
    const bool posts = purpose != Purpose::reading && repeats != Repeats::again_and_again;
    for (const auto& indexer : indexers_) {
        indexer->workers = options_.worker_count(groups.size());
        indexer->is_following = repeats != Repeats::never;
        std::ranges::move(meters_of(*indexer), std::back_inserter(meters));
        posters.push_back(posts ? post_notices(*this, *indexer, options_) : nullptr);
    }
    std::vector<std::string> failures(indexers_.size());
    std::atomic<size_t> running = indexers_.size();
    const auto do_one = [&](const std::unique_ptr<Indexer>& indexer, const std::stop_token& group) {
        std::string& failure = failures[&indexer - indexers_.data()];
        const auto poster = std::move(posters[&indexer - indexers_.data()]);
        // Work that goes on knows itself when it has caught up.
        std::optional<health::Activity> activity;
        if (repeats == Repeats::never) activity.emplace(indexer->store.layer(), "its range");
        try {
            work(*indexer, group);
        } catch (const GaveUp& error) {
            failure = error.what();
        }
        // Another may be following, and never end.
        if (--running > 0 && !failure.empty())
            log::warning("{}; {}", failure, catalogues_.size() > 1 ? "the other layer goes on" : "the rest goes on");
    };
    std::vector<Task> tasks;
    for (const auto& in_turn : groups) {
        tasks.emplace_back([&](const std::stop_token& group) {
            for (const auto& indexer : in_turn) do_one(indexer, group);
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
