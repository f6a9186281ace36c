#include "api/status/store_flags.hpp"

#include "engine/repair/findings.hpp"

namespace chainkeep::api {

std::vector<std::string> StoreFlags::notes_for(const std::vector<Finding>& findings) const {
    const auto has = [&](Remedy remedy) { return std::ranges::contains(findings, remedy, &Finding::remedy); };
    std::vector<std::string> notes;
    if (has(Remedy::fix) || has(Remedy::refetch))
        notes.emplace_back(
            "maintain fix takes its nodes from BEACON_NODE_URL and ETH_RPC_URL, or from --beacon and --rpc");
    if (!note.empty() && std::ranges::any_of(findings, &Finding::is_fault)) notes.push_back(note);
    return notes;
}

}  // namespace chainkeep::api
