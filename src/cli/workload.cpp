#include "cli/workload.hpp"

#include <deque>

#include <fmt/ranges.h>

#include "cli/output/progress_display.hpp"
#include "engine/datasets.hpp"
#include "monitor/health.hpp"

namespace chainkeep::cli {

std::vector<Store*> Stores::existing() const {
    std::vector<Store*> found{consensus.get(), execution.get()};
    std::erase_if(found, [](Store* store) { return !store->info(); });
    if (found.empty()) throw Error("there is no store at {}; chainkeep sync makes one", consensus->location());
    return found;
}

void run_pipelines(const std::vector<Pipeline>& pipelines, Run run,
                   const std::function<void(const Pipeline&, Progress&, const std::stop_token&)>& work,
                   const std::stop_token& stop) {
    std::deque<Progress> of_blocks(pipelines.size());
    std::vector<Meter> meters;
    std::vector<std::string> failures(pipelines.size());
    std::atomic<size_t> running = pipelines.size();
    std::vector<Task> tasks;
    for (size_t i = 0; i < pipelines.size(); ++i) {
        if (pipelines[i].stores_blocks)
            meters.push_back({fmt::format("{}s", unit_of(pipelines[i].store.layer())), of_blocks[i]});
        if (pipelines[i].datasets != nullptr && !pipelines[i].datasets->empty())
            meters.push_back({"slots of other loaders", pipelines[i].datasets->progress});
        tasks.emplace_back([&, i](const std::stop_token& group) {
            // Work that goes on knows itself when it has caught up.
            std::optional<health::Activity> activity;
            if (run == Run::once) activity.emplace(pipelines[i].store.layer(), "its range");
            try {
                work(pipelines[i], of_blocks[i], group);
            } catch (const GaveUp& error) {
                failures[i] = error.what();
            }
            // The others may be following, and never end.
            if (--running > 0 && !failures[i].empty()) log::warning("{}; the other layer goes on", failures[i]);
        });
    }
    ProgressDisplay display(meters);
    run_together(tasks, stop);
    std::erase(failures, "");
    if (!failures.empty()) throw GaveUp("{}", fmt::join(failures, "; "));
    if (!display.finish() && run != Run::again_and_again) log::info("nothing was due");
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
