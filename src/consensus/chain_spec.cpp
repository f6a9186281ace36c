#include "consensus/chain_spec.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include "codec/hex.hpp"
#include "codec/json.hpp"
#include "codec/number.hpp"
#include "codec/text.hpp"

namespace chainkeep::consensus {
namespace {

std::optional<Fork> fork_named(std::string_view name) {
    const auto* const found = std::ranges::find(fork_names, name);
    if (found == fork_names.end()) return std::nullopt;
    return static_cast<Fork>(found - fork_names.begin());
}

}  // namespace

Genesis::Genesis(std::string reply_text) : reply(std::move(reply_text)) {
    const JsonDocument document(reply);
    const Json data = document.root()["data"];
    const uint64_t seconds = data.read("genesis_time", parse_uint64);
    if (seconds > last_unix_second) throw BadData("genesis_time {} is no date", seconds);
    time = {static_cast<int64_t>(seconds)};
    validators_root = data.read("genesis_validators_root", from_hex<32>);
    fork_version = data.read("genesis_fork_version", from_hex<4>);
}

std::string Genesis::network_id() const {
    return fmt::format("genesis {} at {}", to_hex(validators_root), to_iso(time));
}

ChainSpec::ChainSpec(Genesis genesis, std::string reply) : genesis_(std::move(genesis)), reply_(std::move(reply)) {
    const JsonDocument document(reply_);
    for (const Json& value : document.root()["data"].members()) {
        const std::string_view key = value.key();
        values_.emplace(readable_text(as_bytes(key)),
                        value.is_text() ? readable_text(as_bytes(value.text())) : value.compact());
    }
    read_timing();
    read_forks();
    for (size_t i = 0; i < presets_.size(); ++i) presets_.at(i) = read_preset(static_cast<Fork>(i));
}

std::optional<uint64_t> ChainSpec::number(const std::string& key) const {
    const auto found = values_.find(key);
    if (found == values_.end() || found->second == "null") return std::nullopt;
    return within(key, [&] { return parse_uint64(found->second); });
}

std::optional<uint64_t> ChainSpec::number_up_to(const std::string& key, uint64_t most) const {
    const auto value = number(key);
    if (value > most) throw BadData("{}: {} is over the limit of {}", key, *value, most);
    return value;
}

void ChainSpec::read_timing() {
    constexpr uint64_t day_seconds = 86'400;
    slot_duration_ms_ = number_up_to("SLOT_DURATION_MS", day_seconds * 1000)
                            .value_or(number_up_to("SECONDS_PER_SLOT", day_seconds).value_or(0) * 1000);
    slots_per_epoch_ = number_up_to("SLOTS_PER_EPOCH", 1 << 16).value_or(0);
    if (slot_duration_ms_ == 0) throw BadData("the spec gives neither SLOT_DURATION_MS nor SECONDS_PER_SLOT");
    if (slots_per_epoch_ == 0) throw BadData("the spec gives no SLOTS_PER_EPOCH");
}

void ChainSpec::read_forks() {
    constexpr std::string_view suffix = "_FORK_EPOCH";
    forks_.push_back({"phase0", Fork::phase0, to_hex(genesis_.fork_version), Epoch{0}, Slot{0}});
    for (const std::string& key : values_ | std::views::keys) {
        const auto epoch = key.ends_with(suffix) ? number(key) : std::nullopt;
        if (!epoch) continue;
        const std::string upper_name = key.substr(0, key.size() - suffix.size());
        const std::string name = excerpt(to_lower(upper_name));
        const auto version = values_.find(upper_name + "_FORK_VERSION");
        forks_.push_back({name, fork_named(name), version == values_.end() ? "" : excerpt(version->second),
                          Epoch{*epoch}, first_slot_of(Epoch{*epoch})});
    }
    // Of forks that share an epoch the newest rules, and one that we do not know is newer than any that we do.
    std::ranges::stable_sort(forks_, {},
                             [](const ScheduledFork& fork) { return std::tuple(fork.epoch, !fork.known, fork.known); });
}

/// Some nodes leave out limits that no preset changes. Mainnet's stand in: a wrong one could only fail the root check.
Preset ChainSpec::read_preset(Fork fork) const {
    constexpr uint64_t most = std::numeric_limits<uint32_t>::max();
    const auto limit = [&](const std::string& key, uint64_t mainnet) {
        return number_up_to(key, most).value_or(mainnet);
    };
    const bool progressive = fork >= Fork::gloas;
    const auto list = [&](const std::string& key, uint64_t mainnet) {
        return ssz::Limit(limit(key, mainnet), progressive);
    };
    const ssz::Limit unlimited(most, true);
    const bool electra = fork >= Fork::electra;
    const uint64_t committees = limit("MAX_COMMITTEES_PER_SLOT", 64);
    return {
        .fork = fork,
        .max_proposer_slashings = list("MAX_PROPOSER_SLASHINGS", 16),
        .max_attester_slashings =
            electra ? list("MAX_ATTESTER_SLASHINGS_ELECTRA", 1) : list("MAX_ATTESTER_SLASHINGS", 2),
        .max_attestations = electra ? list("MAX_ATTESTATIONS_ELECTRA", 8) : list("MAX_ATTESTATIONS", 128),
        .max_attesters = {limit("MAX_VALIDATORS_PER_COMMITTEE", 2048) * (electra ? committees : 1), progressive},
        .max_committees_per_slot = committees,
        .max_deposits = list("MAX_DEPOSITS", 16),
        .max_voluntary_exits = list("MAX_VOLUNTARY_EXITS", 16),
        .sync_committee_size = limit("SYNC_COMMITTEE_SIZE", 512),
        .max_extra_data_bytes = limit("MAX_EXTRA_DATA_BYTES", 32),
        .max_transactions = list("MAX_TRANSACTIONS_PER_PAYLOAD", 1 << 20),
        .max_transaction_bytes = list("MAX_BYTES_PER_TRANSACTION", 1 << 30),
        .max_withdrawals = list("MAX_WITHDRAWALS_PER_PAYLOAD", 16),
        .max_bls_changes = list("MAX_BLS_TO_EXECUTION_CHANGES", 16),
        .max_blob_commitments = list("MAX_BLOB_COMMITMENTS_PER_BLOCK", 4096),
        .max_deposit_requests = progressive ? unlimited : list("MAX_DEPOSIT_REQUESTS_PER_PAYLOAD", 8192),
        .max_withdrawal_requests = list("MAX_WITHDRAWAL_REQUESTS_PER_PAYLOAD", 16),
        .max_consolidation_requests = list("MAX_CONSOLIDATION_REQUESTS_PER_PAYLOAD", 2),
        .max_builder_deposit_requests = list("MAX_BUILDER_DEPOSIT_REQUESTS_PER_PAYLOAD", 64),
        .max_builder_exit_requests = list("MAX_BUILDER_EXIT_REQUESTS_PER_PAYLOAD", 16),
        .max_payload_attestations = list("MAX_PAYLOAD_ATTESTATIONS", 4),
        .payload_committee_size = limit("PTC_SIZE", 512),
    };
}

std::string ChainSpec::network_name() const {
    const auto name = values_.find("CONFIG_NAME");
    return name == values_.end() ? "unnamed" : excerpt(name->second);
}

Timestamp ChainSpec::time_of(Slot slot) const {
    return {genesis_.time.unix_seconds + static_cast<int64_t>(std::to_underlying(slot) * slot_duration_ms_ / 1000)};
}

Slot ChainSpec::first_slot_from(Timestamp time) const {
    const auto elapsed_ms =
        static_cast<uint64_t>(std::max<int64_t>(0, time.unix_seconds - genesis_.time.unix_seconds)) * 1000;
    return Slot{(elapsed_ms + slot_duration_ms_ - 1) / slot_duration_ms_};
}

std::optional<Slot> ChainSpec::first_slot_of(Epoch epoch) const {
    const uint64_t last_slot = last_unix_second * 1000 / slot_duration_ms_;
    if (std::to_underlying(epoch) > last_slot / slots_per_epoch_) return std::nullopt;
    return Slot{std::to_underlying(epoch) * slots_per_epoch_};
}

const ScheduledFork& ChainSpec::fork_at(Slot slot) const {
    return *std::prev(std::ranges::upper_bound(forks_, epoch_of(slot), {}, &ScheduledFork::epoch));
}

const ScheduledFork* ChainSpec::first_unknown_fork() const {
    const auto found = std::ranges::find_if(forks_, [](const ScheduledFork& fork) { return !fork.known && fork.slot; });
    return found == forks_.end() ? nullptr : &*found;
}

Range ChainSpec::known_slots() const {
    const ScheduledFork* unknown = first_unknown_fork();
    return {0, unknown != nullptr ? std::to_underlying(*unknown->slot) : no_end};
}

Position ChainSpec::start_of(Fork fork) const {
    const auto found =
        std::ranges::find_if(forks_, [&](const ScheduledFork& one) { return one.slot && one.known >= fork; });
    return found == forks_.end() ? no_end : std::to_underlying(*found->slot);
}

const Preset& ChainSpec::preset_at(Slot slot) const {
    const ScheduledFork& fork = fork_at(slot);
    if (!fork.known) throw BadData("slot {} is in the {} fork, which is unknown", std::to_underlying(slot), fork.name);
    return presets_.at(std::to_underlying(*fork.known));
}

}  // namespace chainkeep::consensus
