#include "node/logs/log_endpoints.hpp"

#include "base/log.hpp"
#include "monitor/metrics.hpp"
#include "source/sparse_source.hpp"

namespace chainkeep {

LogEndpoints::LogEndpoints(ExecutionNodes& of) : nodes(of) {
    for (const Endpoint* endpoint : nodes.endpoints()) lessons_.try_emplace(endpoint);
}

LogWindow& LogEndpoints::Lessons::window(const execution::LogFilter& filter) {
    const std::scoped_lock lock(mutex_);
    return windows_[{filter.events, filter.topics, filter.addresses.empty()}];
}

std::set<const Endpoint*> LogEndpoints::usable() {
    std::set<const Endpoint*> found;
    for (auto& [endpoint, lessons] : lessons_) {
        if (!lessons.is_distrusted && lessons.method.is_worth_trying()) found.insert(endpoint);
    }
    if (found.empty() && !has_told_of_receipts_.test_and_set())
        log::warning(
            "no endpoint is left to ask for logs, so they come from receipts, which takes up to three calls a block");
    return found;
}

void LogEndpoints::distrust(const Endpoint& endpoint, std::string_view why) {
    metrics::note_failed_check();
    if (!of(endpoint).is_distrusted.exchange(true)) {
        log::warning(
            "{} gives wrong answers to eth_getLogs: {}; it is asked for no more logs, and what it gave in this run is "
            "fetched again",
            endpoint.url().label(), why);
    }
    throw StartOver("{}", why);
}

void LogEndpoints::note_unserved(const Endpoint& endpoint, std::string_view words) {
    if (of(endpoint).method.note_refused())
        log::warning("{} answers eth_getLogs with {}", endpoint.url().label(), words);
    throw StartOver("{}", words);
}

}  // namespace chainkeep
