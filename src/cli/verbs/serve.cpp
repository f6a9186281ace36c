#include "cli/servers.hpp"
#include "cli/verbs/verbs.hpp"
#include "cli/wiring.hpp"
#include "monitor/health.hpp"

namespace chainkeep::cli {

int serve(const Options& options, const std::stop_token& stop) {
    const Layer layer = [&] {
        const Stores stores(options, stop);
        stores.require_upgraded(options);
        return stores.existing().front()->layer();
    }();
    const ApiServer server(options, stop);
    health::Activity serving(layer, "serving");
    serving.end_pass(health::Activity::Pass::caught_up);
    return until_stopped([&] {
        for (;;) sleep_seconds(3600, stop);
    });
}

}  // namespace chainkeep::cli
