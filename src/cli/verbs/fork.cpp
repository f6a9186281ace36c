#include "catalogue/network.hpp"
#include "cli/verbs/verbs.hpp"
#include "node/beacon.hpp"

namespace chainkeep::cli {
namespace {

using consensus::ChainSpec;
using consensus::Slot;

ChainSpec find_spec(const Options& options, const std::stop_token& stop) {
    if (!options.beacon_urls.empty())
        return BeaconNodes(options.beacon_nodes(), options.fetch_policy(), consensus::Wire::json, stop).spec();
    const auto store = open_store(options.store_options(stop), Layer::consensus);
    auto spec = stored_spec(*store);
    if (!spec) throw UsageError("give a node with --beacon URL, or a synced store with --store");
    return std::move(*spec);
}

std::string_view support_note(const consensus::ScheduledFork& fork) {
    return fork.known ? "" : "  (not decoded by this version)";
}

}  // namespace

int fork_list(const Options& options, const std::stop_token& stop) {
    const ChainSpec spec = find_spec(options, stop);
    fmt::print("{:<10} {:<10} {:>10} {:>12}  {}\n", "fork", "version", "epoch", "slot", "starts");
    for (const auto& fork : spec.forks()) {
        fmt::print("{:<10} {:<10} ", fork.name, fork.version);
        if (fork.slot) {
            fmt::print("{:>10} {:>12}  {}{}\n", std::to_underlying(fork.epoch), std::to_underlying(*fork.slot),
                       to_iso(spec.time_of(*fork.slot)), support_note(fork));
        } else {
            fmt::print("{:>10} {:>12}  not scheduled\n", "-", "-");
        }
    }
    return 0;
}

int fork_info(const Options& options, const std::stop_token& stop) {
    if (options.slot.has_value() == options.epoch.has_value()) throw UsageError("give --slot or --epoch, and not both");
    const ChainSpec spec = find_spec(options, stop);
    const auto epoch = options.epoch ? consensus::Epoch{*options.epoch} : spec.epoch_of(Slot{*options.slot});
    const auto first_slot = spec.first_slot_of(epoch);
    if (!first_slot) throw UsageError("no chain will reach epoch {}", std::to_underlying(epoch));
    const Slot slot = options.slot ? Slot{*options.slot} : *first_slot;
    const auto& fork = spec.fork_at(slot);
    fmt::print("network  {}\nslot     {}\nepoch    {}\ntime     {}\nfork     {}{}\nversion  {}\n", spec.network_name(),
               std::to_underlying(slot), std::to_underlying(epoch), to_iso(spec.time_of(slot)), fork.name,
               support_note(fork), fork.version);
    return 0;
}

}  // namespace chainkeep::cli
