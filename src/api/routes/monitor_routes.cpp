#include "api/routes/monitor_routes.hpp"

#include "base/log.hpp"
#include "engine/network.hpp"
#include "engine/repair/report.hpp"
#include "monitor/health.hpp"
#include "monitor/metrics.hpp"

namespace chainkeep::api {
namespace {

std::optional<Position> last_of(Store& store, const LoaderInfo& loader, Stage stage) {
    return store.last_completed(loader.name, stage, no_end).transform([](const Span& span) {
        return span.range.end - 1;
    });
}

/// These come from the store, so that each process tells the same, from its start.
void note_coverage(Store& store) {
    if (!store.info()) return;
    const auto loaders = begun_loaders(store);
    std::optional<Position> head = metrics::head_of(store.layer());
    if (const auto spec = store.layer() == Layer::consensus ? stored_spec(store) : std::nullopt) {
        note_forks(*spec);
        if (!head) head = std::max<Position>(std::to_underlying(spec->first_slot_from(Timestamp::now())), 1) - 1;
    }
    if (!head) head = last_of(store, *loaders.front(), Stage::load);
    for (const LoaderInfo* loader : loaders) {
        metrics::note_coverage(*loader, last_of(store, *loader, Stage::load), last_of(store, *loader, Stage::transform),
                               head.value_or(0));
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
        for (Store* store : stores) note_coverage(*store);
    } catch (const Error& error) {
        // The counters matter most while the store is down.
        log::debug("the metrics keep their last coverage: {}", error.what());
    }
    return Response{.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = metrics::exposition()};
}

}  // namespace chainkeep::api
