#include "staking/gauges.hpp"

#include "monitor/metrics.hpp"

namespace chainkeep::staking {
namespace {

using Labels = std::map<std::string, std::string>;
using Series = std::vector<std::pair<Labels, Group>>;

struct Measure {
    std::string_view name;
    std::string_view help;
    uint64_t Group::* value;
};

constexpr std::array measures{
    Measure{"offline", "Validators that have missed 2 or more votes in a row.", &Group::offline},
    Measure{"missed_attestations_in_a_row", "The most votes that one has missed in a row.", &Group::missed_in_a_row},
    Measure{"missed_proposals", "Proposals missed in the last 24 hours.", &Group::missed_proposals},
    Measure{"sync_duties", "Sync signatures due in the last 24 hours.", &Group::sync_duties},
    Measure{"missed_sync_duties", "Sync signatures missed in the last 24 hours.", &Group::missed_sync_duties},
    Measure{"slashings", "Validators slashed in the last 24 hours.", &Group::slashings},
    Measure{"wrong_fee_recipients", "Blocks of the last 24 hours that did not pay the expected address.",
            &Group::wrong_fee_recipients},
};

void add_gauges(const std::string& prefix, const Series& series, std::vector<metrics::Readings>& gauges) {
    for (const Measure& measure : measures) {
        metrics::Readings& gauge = gauges.emplace_back(prefix + std::string(measure.name), std::string(measure.help));
        for (const auto& [labels, group] : series) gauge.values.emplace_back(labels, group.*measure.value);
    }
    metrics::Readings statuses{prefix + "status", "Validators with each status."};
    metrics::Readings balances{prefix + "balance_gwei", "The balance."};
    for (auto [labels, group] : series) {
        if (group.balance) balances.values.emplace_back(labels, *group.balance);
        for (const auto& [status, count] : group.statuses) {
            labels["status"] = status;
            statuses.values.emplace_back(labels, count);
        }
    }
    gauges.insert(gauges.end(), {std::move(statuses), std::move(balances)});
}

}  // namespace

std::string exposition_of(const Outlook& outlook) {
    if (outlook.watched == 0) return {};
    std::vector<metrics::Readings> gauges{
        {"chainkeep_validators_watched", "Validators that are watched.", {{{}, static_cast<double>(outlook.watched)}}},
        {"chainkeep_validators_known",
         "0 while the store is too far behind to tell how they are doing.",
         {{{}, outlook.why_unknown ? 0 : 1}}}};
    Series by_label;
    for (const auto& [label, group] : outlook.groups) by_label.emplace_back(Labels{{"label", label}}, group);
    Series by_index;
    for (const auto& [index, standing] : outlook.standings->validators | std::views::take(most_listed_by_index)) {
        const Labels labels{{"label", standing.validator.label}, {"index", std::to_string(index)}};
        by_index.emplace_back(labels, Group()).second.add(standing);
    }
    add_gauges("chainkeep_validators_", by_label, gauges);
    add_gauges("chainkeep_validator_", by_index, gauges);
    return metrics::exposition_of(gauges);
}

}  // namespace chainkeep::staking
