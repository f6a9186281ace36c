#include "staking/watch.hpp"

#include "base/log.hpp"
#include "catalogue/network.hpp"
#include "monitor/metrics.hpp"

namespace chainkeep::staking {

void Group::add(const Standing& standing) {
    ++validators;
    ++statuses[standing.status.value_or("unknown")];
    balance = balance && standing.balance ? std::optional(*balance + *standing.balance) : std::nullopt;
    offline += standing.is_offline() ? 1 : 0;
    missed_in_a_row = std::max<uint64_t>(missed_in_a_row, standing.missed_in_a_row);
    missed_proposals += standing.missed_proposals;
    sync_duties += standing.sync_duties;
    missed_sync_duties += standing.missed_sync_duties;
    slashings += standing.was_just_slashed ? 1 : 0;
    wrong_fee_recipients += standing.wrong_fee_recipients;
}

/// The clock counts too, as a node that is stuck has a head that is stuck with it.
std::optional<std::string> ValidatorWatch::why_stale() const {
    if (failure_) return failure_;
    if (!spec_ || standings_->votes_end == 0) return "the store has no recent votes yet";
    const Position now = std::max<Position>(std::to_underlying(spec_->first_slot_from(Timestamp::now())),
                                            metrics::head_of(Layer::consensus).value_or(0));
    const uint64_t behind = back_from(now, standings_->votes_end);
    if (behind <= 3 * spec_->slots_per_epoch() / 2)
        return standings_->lagging.transform(
            [](std::string_view name) { return fmt::format("{} is behind the blocks", name); });
    return fmt::format("the store's votes end at {}, {} slots ago",
                       to_iso(spec_->time_of(consensus::Slot{standings_->votes_end})), behind);
}

Outlook ValidatorWatch::outlook() {
    const std::scoped_lock lock(mutex_);
    if (const double started = steady_seconds(); started >= fresh_until_) {
        try {
            standings_ = std::make_shared<Standings>(read_standings(store_));
            if (!spec_ && !standings_->validators.empty()) spec_ = stored_spec(store_);
            failure_.reset();
        } catch (const Error& error) {
            log::debug("cannot read the watched validators: {}", error.what());
            failure_ = "the store cannot be read";
        }
        // However often it is asked, it takes no more than a tenth of a core.
        constexpr double rest_for_each_second = 9;
        fresh_until_ = steady_seconds() + rest_for_each_second * (steady_seconds() - started);
    }
    Outlook outlook{standings_->validators.size(), why_stale()};
    outlook.standings = outlook.why_unknown ? std::make_shared<const Standings>() : standings_;
    for (const Standing& standing : outlook.standings->validators | std::views::values)
        outlook.groups[standing.validator.label].add(standing);
    return outlook;
}

}  // namespace chainkeep::staking
