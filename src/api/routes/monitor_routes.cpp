#include "api/routes/monitor_routes.hpp"

#include "base/log.hpp"
#include "catalogue/loaders.hpp"
#include "catalogue/network.hpp"
#include "engine/repair/report.hpp"
#include "monitor/health.hpp"
#include "monitor/metrics.hpp"
#include "staking/gauges.hpp"

namespace chainkeep::api {
namespace {

/// These come from the store, so that each process tells the same, from its start.
void note_coverage(StoreReader& store) {
    const auto catalogue = store.info() ? stored_catalogue(store) : std::nullopt;
    if (!catalogue) return;
    const auto loaders = begun_loaders(store, *catalogue);
    const Coverage coverage = store.coverage();
    const auto last_of = [&](const Loader& loader, Stage stage) {
        const Position end = coverage.end_of(loader.name(), stage);
        return end > 0 ? std::optional(end - 1) : std::nullopt;
    };
    std::optional<Position> head = metrics::head_of(store.layer());
    if (const auto spec = store.layer() == Layer::consensus ? stored_spec(store) : std::nullopt) {
        note_forks(*spec);
        if (!head) head = std::max<Position>(std::to_underlying(spec->first_slot_from(Timestamp::now())), 1) - 1;
    }
    const Loader* first_chain = nullptr;
    std::optional<Position> highest;
    for (const Loader* loader : loaders) {
        if (!loader->info().is_chain()) continue;
        if (!highest) first_chain = loader;
        highest = std::max(highest, last_of(*loader, Stage::load));
    }
    for (const Loader* loader : loaders) {
        metrics::note_coverage(loader->info(), last_of(*loader, Stage::load), last_of(*loader, Stage::transform),
                               head.value_or(highest.value_or(0)), /*stands_for_all=*/loader == first_chain);
    }
}

Response verdict(const std::optional<std::string>& trouble, std::string_view good, std::string_view bad) {
    return {.status = trouble ? 503 : 200,
            .body = JsonObject().add("status", trouble ? bad : good).add("reason", trouble).text()};
}

}  // namespace

std::optional<Response> MonitorRoutes::answer(const Request& request) const {
    if (request.path == "/health") return verdict(health::why_stalled(stall_seconds), "ok", "stalled");
    if (request.path == "/ready") return verdict(health::why_behind(), "ready", "behind");
    if (request.path != "/metrics") return std::nullopt;
    try {
        for (StoreReader* store : stores) note_coverage(*store);
    } catch (const Error& error) {
        // The counters matter most while the store is down.
        log::debug("the metrics keep their last coverage: {}", error.what());
    }
    return Response{.content_type = "text/plain; version=0.0.4; charset=utf-8",
                    .body = metrics::exposition() + staking::exposition_of(watch->outlook())};
}

}  // namespace chainkeep::api
