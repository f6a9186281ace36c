#include "cli/workload.hpp"

#include <deque>
#include <set>

#include <fmt/ranges.h>

#include "cli/progress_display.hpp"
#include "codec/text.hpp"
#include "engine/catalog.hpp"

namespace chainkeep::cli {

std::vector<Store*> Stores::existing() const {
    std::vector<Store*> found{consensus.get(), execution.get()};
    std::erase_if(found, [](Store* store) { return !store->info(); });
    if (found.empty()) throw Error("there is no store at {}; chainkeep sync makes one", consensus->location());
    return found;
}

bool is_enabled(const Options& options, std::string_view loader) {
    // These two always run, as every other loader needs them.
    std::set<std::string_view> known{"genesis", "specs"};
    for (const Layer layer : layers) {
        for (const LoaderInfo* info : loaders_of(layer)) known.insert(info->name);
    }
    bool enabled = options.loaders.empty();
    for (const std::string& name : options.loaders) {
        if (!known.contains(to_lower(name)))
            throw UsageError("there is no loader '{}'; there are {}", excerpt(name), fmt::join(known, ", "));
        enabled = enabled || to_lower(name) == loader;
    }
    return enabled;
}

void run_pipelines(const std::vector<Pipeline>& pipelines,
                   const std::function<void(const Pipeline&, Progress&, const std::stop_token&)>& work,
                   const std::stop_token& stop) {
    std::deque<Meter> meters;
    std::vector<std::string> shortfalls(pipelines.size());
    std::atomic<size_t> running = pipelines.size();
    std::vector<Task> tasks;
    for (size_t i = 0; i < pipelines.size(); ++i) {
        meters.emplace_back(fmt::format("{}s", unit_of(pipelines[i].store.layer())));
        tasks.emplace_back([&, i](const std::stop_token& group) {
            try {
                work(pipelines[i], meters[i].progress, group);
            } catch (const GaveUp& error) {
                shortfalls[i] = error.what();
            }
            // The others may be following, and never end.
            if (--running > 0 && !shortfalls[i].empty()) log::warning("{}; the other layer goes on", shortfalls[i]);
        });
    }
    ProgressDisplay display(meters);
    run_together(tasks, stop);
    std::erase(shortfalls, "");
    if (!shortfalls.empty()) throw GaveUp("{}", fmt::join(shortfalls, "; "));
    display.finish();
}

}  // namespace chainkeep::cli
