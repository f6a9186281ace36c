#include "store/upgrade.hpp"

#include <algorithm>
#include <array>

#include "base/log.hpp"
#include "base/stop.hpp"
#include "codec/number.hpp"
#include "store/lease.hpp"

namespace chainkeep {
namespace {

constexpr auto format_setting = "format_version";
/// Present only during an upgrade: how many of `steps` are done.
constexpr auto progress_setting = "upgrade_steps_done";

struct Upgrade {
    Store& store;
    Upgradable& layout;
    const Tables& tables;
};

/// A step finds every table of the catalogue there, and may commit. It runs again if it is killed, and a slow process
/// may repeat it after another has gone on to index, so it must be harmless on a store that has had it.
struct Step {
    /// The format that it leads to.
    uint64_t format;
    std::string_view name;
    void (*run)(const Upgrade&);
};

/// In order. A store records its progress by position, so a new step goes at the end.
constexpr std::array steps{
    Step{2, "locking out older workers", [](const Upgrade& on) { on.layout.lock_out_format_1(); }},
    Step{2, "updating views and columns", [](const Upgrade& on) { on.layout.redefine(on.tables); }},
    Step{2, "adding up the coverage",
         [](const Upgrade& on) {
             if (on.store.info()) on.store.commit(Recount{});
         }},
};
static_assert(steps.back().format == format_version);

uint64_t number_in(const SettingMap& settings, const std::string& name) {
    const auto found = settings.find(name);
    return within(name + " of store_info", [&] { return parse_uint64(found == settings.end() ? "" : found->second); });
}

/// The position of the first step that is not done.
size_t next_step(const SettingMap& settings) {
    if (settings.empty()) return steps.size();
    const uint64_t format = number_in(settings, format_setting);
    if (format <= format_version && settings.contains(progress_setting)) return number_in(settings, progress_setting);
    return std::ranges::upper_bound(steps, format, {}, &Step::format) - steps.begin();
}

size_t next_step(const std::vector<Setting>& settings) {
    return next_step(SettingMap(settings.begin(), settings.end()));
}

/// The new format is set before the first step, so that no older chainkeep starts on a store that is half upgraded.
void record_progress(Upgradable& layout, size_t done) {
    layout.change_settings([&](SettingMap& settings) {
        if (next_step(settings) > done || number_in(settings, format_setting) > format_version) return;
        settings[format_setting] = std::to_string(format_version);
        settings[progress_setting] = std::to_string(done);
        if (done == steps.size()) settings.erase(progress_setting);
    });
}

/// A dead worker's claims last for a lease's time, so only one that outlasts that is known to be alive.
void wait_for_workers(Store& store, Upgradable& layout) {
    constexpr double poll_seconds = 0.25;
    const double deadline = steady_seconds() + lease_seconds + 2;
    // Once another process has begun the upgrade, the claims may be those of its own work.
    for (bool told = false; layout.has_live_claims() && format_in(store.settings()) < format_version;) {
        if (steady_seconds() > deadline) {
            throw Error(
                "another chainkeep is at work on the {} layer in {}, which must be upgraded to format {}; stop it, and "
                "run this command again",
                name_of(store.layer()), store.location(), format_version);
        }
        if (!std::exchange(told, true)) log::info("waiting for other workers to leave {}", store.location());
        sleep_seconds(poll_seconds, layout.stop());
    }
}

}  // namespace

bool is_upgrade_due(const std::vector<Setting>& settings) {
    return next_step(settings) < steps.size();
}

void upgrade(Store& store, Upgradable& layout, const Tables& tables) {
    const size_t first = next_step(store.settings());
    if (first >= steps.size()) return;
    wait_for_workers(store, layout);
    log::info("upgrading the {} layer in {} to format {}", name_of(store.layer()), store.location(), format_version);
    // New tables do an older chainkeep no harm, so if a name is taken or a right is lacking, it can still go on.
    layout.add_tables(tables);
    record_progress(layout, first);
    for (size_t step = first; step < steps.size(); ++step) {
        throw_if_stopped(layout.stop());
        log::debug("upgrade: {}", steps.at(step).name);
        steps.at(step).run({store, layout, tables});
        record_progress(layout, step + 1);
    }
}

std::vector<Setting> changed_settings(const std::vector<Setting>& settings,
                                      const std::function<void(SettingMap&)>& change) {
    SettingMap changed(settings.begin(), settings.end());
    change(changed);
    return {changed.begin(), changed.end()};
}

uint64_t format_in(const std::vector<Setting>& settings) {
    return number_in({settings.begin(), settings.end()}, format_setting);
}

void check_format(uint64_t stored) {
    if (stored == format_version) return;
    throw Error("the store now has format {}, and this chainkeep writes format {}; {}", stored, format_version,
                stored > format_version ? "upgrade chainkeep" : "run this command again to upgrade the store");
}

}  // namespace chainkeep
