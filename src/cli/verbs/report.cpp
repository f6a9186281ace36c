#include <fmt/ranges.h>

#include "catalogue/network.hpp"
#include "cli/output/finding_output.hpp"
#include "cli/output/income_output.hpp"
#include "cli/roster.hpp"
#include "cli/settings/remembered_job.hpp"
#include "cli/stores.hpp"
#include "cli/verbs/verbs.hpp"
#include "consensus/books/loader.hpp"

namespace chainkeep::cli {
namespace {

using consensus::day_seconds;

Timestamp midnight_of(Timestamp time) {
    return {time.unix_seconds / day_seconds * day_seconds};
}

/// The whole days that the flags ask for. An end that they leave open is that of the books.
Period period_of(const Options& options, const consensus::ChainSpec& spec, Range booked) {
    if (options.month) return {options.month->first, options.month->second};
    if (booked.empty() && !(options.since && options.until))
        throw Error(
            "the store has no books yet; give --month, or --since and --until, for the command that writes them");
    const consensus::Calendar calendar(spec);
    Period period{options.since ? midnight_of(*options.since) : calendar.midnight_before(booked.begin),
                  options.until ? midnight_of(*options.until) : calendar.midnight_before(booked.end)};
    // A day that was asked for and is not in the books is then told as missing.
    if (!options.until) period.until = std::max(period.until, {period.since.unix_seconds + day_seconds});
    if (!options.since) period.since = std::min(period.since, {period.until.unix_seconds - day_seconds});
    if (period.until <= period.since)
        throw UsageError("--until must be on a later day than --since, as the report stops before it");
    return period;
}

/// The flags by which `sync` adds what the report needs to all that the store was last given. Nothing if no
/// validator is named: all of them would be 200 million rows a day.
std::optional<std::string> job_flags(const Options& options, Store& store) {
    Options job = RememberedJob({}, store).options();
    std::string flags;
    const std::string before = job.validators.text();
    job.validators.indexes.add(stored_filter(options.validators, store).indexes.value_or(RangeSet()));
    if (job.validators.empty() && !std::ranges::contains(job.loaders, consensus::books_info().name))
        return std::nullopt;
    if (job.validators.text() != before) flags += " --validators " + job.validators.text();
    if (job.loaders.empty()) return flags;
    std::set<std::string> loaders(std::from_range, job.loaders);
    loaders.insert({"validator_days", "proposer_payments"});
    return flags + fmt::format(" --loaders {}", fmt::join(loaders, ","));
}

/// Names what the period lacks, and the command that fetches it. Nothing if it is whole.
std::optional<std::string> shortfall_of(const staking::Statement& statement, const Options& options, Store& store) {
    std::set<Timestamp> days = statement.without_books;
    days.insert_range(statement.without_payments);
    if (days.empty()) return std::nullopt;
    const auto some = [](const std::set<Timestamp>& of) {
        return of.size() == 1
                   ? to_date(*of.begin())
                   : fmt::format("{} days from {} to {}", of.size(), to_date(*of.begin()), to_date(*of.rbegin()));
    };
    std::string text = "the period is not whole";
    if (!statement.without_books.empty()) text += "; books are missing for " + some(statement.without_books);
    if (statement.lacking_validator)
        text += fmt::format(", such as those of validator {}", *statement.lacking_validator);
    if (!statement.without_payments.empty())
        text += "; payments for blocks are missing for " + some(statement.without_payments);
    const Timestamp end =
        std::min<Timestamp>({days.rbegin()->unix_seconds + day_seconds}, midnight_of(Timestamp::now()));
    if (end <= *days.rbegin()) text += fmt::format("; no day from {} on is over yet", to_date(end));
    if (end <= *days.begin()) return text;
    if (statement.needs_old_states) text += "; the node no longer had some states, so it takes one that keeps them";
    const auto flags = job_flags(options, store);
    if (!flags)
        return text +
               ". The store follows no validators; give yours with --validators, for the command that writes their "
               "books";

    return fmt::format(
        "{}. With the nodes in BEACON_NODE_URL and ETH_RPC_URL, or in --beacon and --rpc, run:\n"
        "    chainkeep sync --since {} --until {}{}{}",
        text, to_date(*days.begin()), to_date(end), *flags, store_flags_of(options));
}

}  // namespace

int report_income(const Options& options, const std::stop_token& stop) {
    if (options.month && (options.since || options.until))
        throw UsageError("give --month, or --since and --until, but not both");
    const Stores stores(options, stop);
    stores.existing();
    stores.require_upgraded(options);
    Store& store = *stores.consensus;
    const auto spec = stored_spec(store);
    if (!spec)
        throw Error("the store has no consensus layer; chainkeep sync --beacon URL --validators LIST writes the books");

    const Range booked = store.coverage().completed(consensus::books_info().name, Stage::transform).hull();
    const Period period = period_of(options, *spec, booked);
    const Range slots{std::to_underlying(spec->first_slot_from(period.since)),
                      std::to_underlying(spec->first_slot_from(period.until))};
    if (slots.empty()) throw UsageError("the chain began on {}, after that period", to_date(spec->genesis().time));
    constexpr uint64_t most_days = 36'500;
    if (slots.size() / spec->slots_a_day() > most_days) throw UsageError("the period is longer than 100 years");
    const staking::Statement statement =
        staking::read_statement(store, *stores.execution, *spec, slots, stored_filter(options.validators, store));

    const auto shortfall = shortfall_of(statement, options, store);
    print_income(statement, period, *spec, /*is_whole=*/!shortfall, options);
    if (statement.untraced_blocks > 0)
        log::info("{} own blocks have no stored traces, so ether sent straight to their fee recipients is not counted",
                  statement.untraced_blocks);
    if (statement.withheld_bids > 0)
        log::warning("{} bids had their payloads withheld, and are not counted, although they may have paid",
                     statement.withheld_bids);
    if (!statement.partial.empty()) {
        log::warning(
            "{} validators, such as {}, have books for only a part of the period; --validators chooses which are "
            "counted",
            statement.partial.size(), *statement.partial.begin());
    }
    if (statement.paid_elsewhere > 0)
        log::warning("{} blocks are counted that paid another address than the expected fee_recipient",
                     statement.paid_elsewhere);
    if (shortfall) throw Error("{}", *shortfall);
    return 0;
}

}  // namespace chainkeep::cli
