#include <unistd.h>

#include "api/routes/status_json.hpp"
#include "catalogue/loaders.hpp"
#include "cli/output/finding_output.hpp"
#include "cli/output/status_output.hpp"
#include "cli/settings/selection.hpp"
#include "cli/stores.hpp"
#include "cli/verbs/verbs.hpp"

namespace chainkeep::cli {
namespace {

api::LayerStatus read_layer(Store& store, const Options& options) {
    auto catalogue = stored_catalogue(store);
    api::LayerStatus layer =
        api::read_status(store, catalogue ? std::make_shared<const Catalogue>(std::move(*catalogue)) : nullptr,
                         options.bounds(store.layer()));
    api::set_sizes(layer, api::read_sizes(store, layer));
    return layer;
}

void print_json(const std::vector<api::LayerStatus>& statuses, const Verdict& verdict, const Options& options) {
    JsonObject json;
    for (const api::LayerStatus& layer : statuses)
        json.add(name_of(layer.layer), api::layer_json(layer, store_flags_of(options)));
    fmt::print("{}\n", json.add("verdict", api::verdict_json(verdict)).text());
}

void print_text(const std::vector<api::LayerStatus>& statuses, const Verdict& verdict, const Stores& stores,
                const Options& options) {
    const Timestamp now = Timestamp::now();
    const bool coloured = std::getenv("NO_COLOR") == nullptr;  // NOLINT(concurrency-mt-unsafe): nothing sets any by now
    for (const api::LayerStatus& layer : statuses) {
        fmt::print("{}", layer_text(layer, stores.of(layer.layer).location(), now));
        if (isatty(STDOUT_FILENO) != 0) fmt::print("{}", strips_text(layer, coloured));
    }
    const std::vector<Finding> findings = api::findings_of(statuses);
    print_findings(findings, options);
    for (const api::LayerStatus& layer : statuses) {
        if (!layer.unreadable) continue;
        fmt::print("{}: unreadable: {}\n    chainkeep verify{}\n", name_of(layer.layer), *layer.unreadable,
                   store_flags_of(options));
    }
    if (verdict.state != Verdict::State::faults) fmt::print("{}\n", verdict_text(verdict, now));
    print_conclusion(findings, options, verdict.faults - count_faults(findings));
}

}  // namespace

int status(const Options& options, const std::stop_token& stop) {
    check_target(options);
    const Stores stores(options, stop);
    const auto statuses = stores.existing() |
                          std::views::transform([&](Store* store) { return read_layer(*store, options); }) |
                          std::ranges::to<std::vector>();
    const Verdict verdict = api::verdict_of(statuses);
    options.json ? print_json(statuses, verdict, options) : print_text(statuses, verdict, stores, options);
    return verdict.is_ok() ? 0 : 1;
}

}  // namespace chainkeep::cli
