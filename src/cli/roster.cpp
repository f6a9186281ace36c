#include "cli/roster.hpp"

#include <filesystem>

#include "base/log.hpp"
#include "consensus/blocks/loader.hpp"
#include "staking/standing.hpp"
#include "staking/stored_labels.hpp"

namespace chainkeep::cli {
namespace {

constexpr double poll_seconds = 0.5;
/// A hundred times mainnet's registry.
constexpr uint64_t most_validators = 1 << 28;

void describe_by(const ValidatorEntry& entry, consensus::Labelled& validator, const ValidatorEntry*& described_by) {
    const auto differs = [&] {
        return validator.label != entry.label || validator.fee_recipient != entry.fee_recipient;
    };
    if (described_by != nullptr && differs())
        throw UsageError("{} and {} both name validator {}, with another label or fee recipient", described_by->place,
                         entry.place, validator.index);
    described_by = &entry;
    validator.label = entry.label;
    validator.fee_recipient = entry.fee_recipient;
}

}  // namespace

Roster::Stamps Roster::stamps() const {
    Stamps found;
    for (const std::string& argument : given_.arguments) {
        // A pipe has neither, and so never changes.
        std::error_code error;
        if (!argument.starts_with('@') || !std::filesystem::is_regular_file(argument.substr(1), error)) continue;
        found.emplace_back(std::filesystem::last_write_time(argument.substr(1), error).time_since_epoch().count(),
                           std::filesystem::file_size(argument.substr(1), error));
    }
    return found;
}

std::optional<ValidatorList> Roster::read_changed_files() {
    // A file that is still being written is left until it has rested for one look.
    const Stamps now = stamps();
    if (std::exchange(last_seen_, now) != now || std::exchange(stamps_, now) == now) return std::nullopt;
    ValidatorList list;
    for (const std::string& argument : given_.arguments) list.add_argument(argument);
    return list;
}

ValidatorList Roster::adopt(ValidatorList list) {
    if (list.addresses != given_.addresses) {
        by_address_ = {};
        searched_indexes_ = 0;
    }
    looked_up_epoch_.reset();
    return std::exchange(given_, std::move(list));
}

void Roster::warn_once(const std::string& message) {
    if (warned_.insert(message).second) log::warning("{}", message);
}

/// A validator gets its address as it joins the registry, or by a change of credentials in a block.
void Roster::find_by_address(Route& route) {
    if (given_.addresses.empty()) return;
    const std::set<Address> addresses(std::from_range, given_.addresses);
    const auto add = [&](uint64_t index, const std::optional<Address>& address) {
        if (address && addresses.contains(*address)) by_address_.add({index, index + 1});
    };
    if (searched_indexes_ == 0) {
        log::info("looking through all validators for the withdrawal addresses");
        searched_slots_ = route.view().settled_end();
    } else if (store_.info()) {
        const RangeSet stored = store_.coverage().completed(consensus::blocks_info().name, Stage::transform);
        store_.scan(consensus::blocks_info().table("bls_changes"), {searched_slots_, no_end},
                    [&](const StoredRow& row) {
                        add(row.number("validator_index"), from_hex<20>(row.text("to_execution_address")));
                    });
        if (stored.contains(searched_slots_))
            searched_slots_ = std::min(stored.clip({searched_slots_, no_end}).front().end, route.view().settled_end());
    }
    if (count_validators(route, searched_indexes_ + 1) <= searched_indexes_) return;
    const uint64_t count = count_validators(route, most_validators);
    if (count == most_validators)
        throw GaveUp("the node will not tell its validators, so give indexes in place of a withdrawal address");
    look_up_indexes(route, RangeSet({searched_indexes_, count}),
                    [&](const RegistryEntry& entry) { add(entry.index, entry.withdrawal_address); });
    searched_indexes_ = count;
}

RangeSet Roster::find_given(Route& route, const RegistryVisitor& add) {
    look_up_keys(route, given_.pubkeys, add);
    RangeSet indexes = given_.indexes;
    indexes.add(by_address_);
    if (indexes.empty()) return {};
    const Position count = count_validators(route, indexes.hull().end);
    if (const ValidatorList unknown{indexes.clip({count, no_end})}; !unknown.empty())
        warn_once(fmt::format("the chain has no validator {} yet; it has {}", excerpt(unknown.text()), count));
    try {
        Route brief = nodes_.route_to_head({by_address_.empty() ? 0 : retry_seconds_, route.stop()});
        look_up_indexes(brief, indexes.clip({0, count}), add);
    } catch (const GaveUp& error) {
        // Indexes are enough to index by.
        if (!by_address_.empty()) throw;
        log::debug("{}", error.what());
    }
    return indexes.clip({count, no_end});
}

/// A row for one validator comes before a row for its withdrawal address.
void Roster::apply_entries(consensus::Labels& labels, const std::vector<RegistryEntry>& found) const {
    std::map<consensus::BlsPubkey, uint64_t> by_key;
    for (const RegistryEntry& one : found) by_key[one.pubkey] = one.index;
    std::map<uint64_t, const ValidatorEntry*> own_rows;
    std::map<uint64_t, const ValidatorEntry*> address_rows;
    for (const ValidatorEntry& entry : given_.entries) {
        if (entry.address || (entry.pubkey && !by_key.contains(*entry.pubkey))) continue;
        const uint64_t index = entry.pubkey ? by_key.at(*entry.pubkey) : *entry.index;
        if (entry.index.value_or(index) != index)
            throw UsageError(
                "{} has index {}, but its key is that of validator {}; mend or remove one of the two columns",
                entry.place, *entry.index, index);
        describe_by(entry, labels.at(index), own_rows[index]);
    }
    for (const ValidatorEntry& entry : given_.entries) {
        if (!entry.address) continue;
        for (const RegistryEntry& one : found) {
            if (one.withdrawal_address == entry.address && !own_rows.contains(one.index))
                describe_by(entry, labels.at(one.index), address_rows[one.index]);
        }
    }
}

void Roster::look_up(const std::stop_token& stop) {
    Route route = nodes_.route_to_head({retry_seconds_, stop});
    const uint64_t epoch_size = nodes_.spec().slots_per_epoch();
    const uint64_t epoch = route.view().head.position / epoch_size;
    find_by_address(route);
    std::vector<RegistryEntry> found;
    const RangeSet unborn = find_given(route, [&](const RegistryEntry& entry) { found.push_back(entry); });

    ValidatorList list{.indexes = given_.indexes, .addresses = given_.addresses};
    for (const RegistryEntry& one : found) list.indexes.add({one.index, one.index + 1});
    // What a plain list does not say of a validator stays as an earlier file said it.
    const consensus::Labels stored = staking::read_labels(store_);
    consensus::Labels labels;
    for (const Range range : list.indexes.ranges()) {
        for (uint64_t index = range.begin; index < range.end; ++index) {
            consensus::Labelled& validator = labels[index] =
                stored.contains(index) ? stored.at(index) : consensus::Labelled{index};
            validator.is_watched = true;
            if (unborn.contains(index)) validator.idle_until = (epoch + 1) * epoch_size;
        }
    }
    std::set<consensus::BlsPubkey> waiting(std::from_range, given_.pubkeys);
    std::map<uint64_t, staking::HeadState> states;
    for (const RegistryEntry& one : found) {
        labels.at(one.index).pubkey = one.pubkey;
        labels.at(one.index).idle_until = std::min(one.eligibility_epoch, epoch + 1) * epoch_size;
        states[one.index] = {one.status, one.balance};
        waiting.erase(one.pubkey);
    }
    apply_entries(labels, found);
    list.pubkeys.assign_range(waiting);
    if (!waiting.empty()) {
        warn_once(fmt::format("the chain has no validator {}{} yet; it is added once the chain has it",
                              to_hex(*waiting.begin()),
                              waiting.size() > 1 ? fmt::format(", nor {} more of the keys,", waiting.size() - 1) : ""));
    }
    if (!labels.empty()) staking::note_followed(labels, std::move(states));
    resolved_ = std::move(list);
    labels_ = std::move(labels);
    looked_up_epoch_ = epoch;
}

void Roster::resolve(const std::stop_token& stop) {
    look_up(stop);
    if (resolved_.indexes.empty())
        throw Error("the chain has none of the keys or withdrawal addresses of --validators");
}

void Roster::await_one(const std::stop_token& stop) {
    if (!looked_up_epoch_) look_up(stop);
    if (!resolved_.indexes.empty()) return;
    log::info("waiting until the chain has one of --validators");
    await_change(stop);
}

/// Looks again once an epoch, and when a file has changed.
void Roster::refresh(const std::stop_token& stop) {
    const bool is_waiting = resolved_.indexes.empty();
    auto earlier = read_changed_files().transform([this](ValidatorList list) { return adopt(std::move(list)); });
    // Until a validator is found, nothing else looks at the head.
    const ChainView view = is_waiting ? nodes_.survey({retry_seconds_, stop}) : nodes_.view();
    const uint64_t epoch = view.head.position / nodes_.spec().slots_per_epoch();
    if (std::exchange(looked_up_epoch_, epoch) == epoch) return;
    try {
        look_up(stop);
    } catch (const UsageError&) {
        if (earlier) adopt(std::move(*earlier));
        throw;
    }
    if (!is_waiting && !resolved_.indexes.empty()) staking::write_labels(store_, labels_);
}

void Roster::await_change(const std::stop_token& stop) {
    for (const RangeSet before = resolved_.indexes; resolved_.indexes == before || resolved_.indexes.empty();) {
        sleep_seconds(poll_seconds, stop);
        try {
            refresh(stop);
        } catch (const Interrupted&) {
            throw;
        } catch (const Error& error) {
            warn_once(fmt::format("{}; the validators stay as they were", error.what()));
        }
    }
}

consensus::ValidatorFilter stored_filter(const ValidatorList& list, StoreReader& store) {
    std::set<consensus::BlsPubkey> unknown(std::from_range, list.pubkeys);
    ValidatorList resolved = list;
    if (!unknown.empty()) {
        for (const auto& [index, validator] : staking::read_labels(store)) {
            if (validator.pubkey && unknown.erase(*validator.pubkey) > 0) resolved.indexes.add({index, index + 1});
        }
    }
    if (!unknown.empty() || !list.addresses.empty())
        throw UsageError(
            "--validators: only a beacon node can tell the index of a key that the store lacks, or those of an "
            "address; give indexes here");
    return resolved.filter();
}

}  // namespace chainkeep::cli
