#include "execution/events/matcher.hpp"

#include <algorithm>

namespace chainkeep::execution {

Matcher::Matcher(const Definitions& definitions) {
    for (const Watch& watch : definitions.watches) {
        for (const WatchedEvent& watched : watch.events) {
            std::vector<Target>& targets = targets_[watched.event.topic()];
            auto target = std::ranges::find_if(targets, [&](const Target& other) {
                return other.table != nullptr && other.table->name == watched.table;
            });
            if (target == targets.end()) {
                const EventTable* table = watched.announces_child()
                                              ? nullptr
                                              : &tables_.emplace_back(watched.table, watch.contract, watched.event);
                target = targets.insert(std::ranges::upper_bound(targets, watch.contract, {}, &Target::contract),
                                        {watch.contract, decoder_of(watched.event), table, watched.child_parameter});
            }
            target->watches.emplace_back(&watch, &watched.topics);
        }
    }
}

bool Matcher::Target::wants(Position block, const EventLog& log) const {
    return std::ranges::any_of(watches, [&](const auto& one) {
        const auto& [watch, topics] = one;
        return watch->blocks.contains(block) && watch->emitters.include(log) && has_topics(log, *topics);
    });
}

std::span<const Matcher::Target> Matcher::targets_of(const EventLog& log) const {
    const auto found = log.topic_count > 0 ? targets_.find(log.topics().front()) : targets_.end();
    return found == targets_.end() ? std::span<const Target>() : found->second;
}

bool Matcher::wants(Position block, const EventLog& log) const {
    return std::ranges::any_of(targets_of(log), [&](const Target& target) { return target.wants(block, log); });
}

void Matcher::visit_children(const BlockLogs& block, const EventLog& log,
                             const std::function<void(const Child&)>& visit) const {
    std::string_view announced;
    for (const Target& target : targets_of(log)) {
        if (target.table != nullptr || target.contract == announced || !target.wants(block.number, log) ||
            target.decoder.misfit(log.encoded()))
            continue;
        announced = target.contract;
        visit({{block, log, target.contract}, target.decoder.address_at(log.encoded(), target.child_parameter)});
    }
}

void Matcher::add_rows(const BlockLogs& block, const EventLog& log, Batch& batch) const {
    const auto is_same_contract = [](const Target& one, const Target& other) { return one.contract == other.contract; };
    for (const auto targets : targets_of(log) | std::views::chunk_by(is_same_contract))
        add_rows_of_contract(targets, block, log, batch);
    visit_children(block, log, [&batch](const Child& child) { batch.add(contract_children_table(), child); });
}

void Matcher::add_rows_of_contract(std::span<const Target> targets, const BlockLogs& block, const EventLog& log,
                                   Batch& batch) {
    const PlacedEvent placed{block, log, targets.front().contract};
    std::optional<std::pair<const Target*, std::string>> first_misfit;
    bool fits_any = false;
    for (const Target& target : targets) {
        if (!target.wants(block.number, log)) continue;
        auto reason = target.decoder.misfit(log.encoded());
        fits_any = fits_any || !reason;
        if (!reason && target.table != nullptr) batch.add(*target.table, placed);
        if (reason && !first_misfit) first_misfit = {&target, std::move(*reason)};
    }
    if (first_misfit && !fits_any)
        batch.add(undecoded_logs_table(), {placed, first_misfit->first->decoder.event(), first_misfit->second});
}

}  // namespace chainkeep::execution
