#include "engine/import/linked_runs.hpp"

#include <algorithm>
#include <map>

namespace chainkeep {
namespace {

/// The ancestors of the candidate that has the most, oldest first.
std::vector<Candidate> longest_run(const std::vector<Candidate>& candidates) {
    struct Node {
        const Candidate* candidate;
        const Node* parent;
        size_t ancestors;
    };
    std::map<Hash, Node> nodes;
    const Node* tip = nullptr;
    for (const Candidate& candidate : candidates) {
        const auto found = nodes.find(candidate.link.parent);
        const bool has_parent =
            found != nodes.end() && found->second.candidate->link.position < candidate.link.position;
        const Node added{&candidate, has_parent ? &found->second : nullptr,
                         has_parent ? found->second.ancestors + 1 : 0};
        const Node& node = nodes.emplace(candidate.link.hash, added).first->second;
        if (tip == nullptr || node.ancestors > tip->ancestors) tip = &node;
    }
    std::vector<Candidate> run;
    while (tip != nullptr && (tip = tip->parent) != nullptr) run.push_back(*tip->candidate);
    std::ranges::reverse(run);
    return run;
}

}  // namespace

std::vector<std::vector<Candidate>> linked_runs(std::vector<Candidate> candidates) {
    std::vector<Candidate> longest = longest_run(candidates);
    if (longest.empty()) return {};
    const auto position_of = [](const Candidate& candidate) { return candidate.link.position; };
    const auto first = std::ranges::lower_bound(candidates, longest.front().link.position, {}, position_of);
    const auto after = std::ranges::upper_bound(candidates, longest.back().link.position, {}, position_of);
    auto runs = linked_runs({candidates.begin(), first});
    runs.push_back(std::move(longest));
    runs.append_range(linked_runs({after, candidates.end()}));
    return runs;
}

}  // namespace chainkeep
