#include <map>

#include "consensus/datasets/all.hpp"
#include "consensus/reward_checks.hpp"

namespace chainkeep::consensus {
namespace {

/// The index is a validator's, or an effective balance.
using Row = const SubjectItem<Json>&;

/// Nodes leave out, or once sent empty, what does not apply or what they do not work out.
std::optional<int64_t> optional_amount(Row row, std::string_view key) {
    const auto value = row.item.find(key);
    return value && !value->scalar().empty() ? std::optional(row.item.read(key, parse_int64)) : std::nullopt;
}

TableOf<SubjectItem<Json>> reward_table(std::string_view name, std::string_view meaning, const std::string& key,
                                        std::string_view key_meaning) {
    return slot_table<Subject, Json>(
        name, meaning, {key},
        {
            {"epoch", "The epoch of the votes; `slot` is its first.", [](Row r) { return r.block.epoch(); }},
            {key, key_meaning, [](Row r) { return r.index; }},
            {"head", "For the head vote.", [](Row r) { return r.item.read("head", parse_int64); }},
            {"target", "For the target vote.", [](Row r) { return r.item.read("target", parse_int64); }},
            {"source", "For the source vote.", [](Row r) { return r.item.read("source", parse_int64); }},
            {"inclusion_delay", "Of phase0; some nodes give 0 after it.",
             [](Row r) { return optional_amount(r, "inclusion_delay"); }},
            {"inactivity", "The penalty of an inactivity leak; NULL from a node that does not tell it.",
             [](Row r) { return optional_amount(r, "inactivity"); }},
        },
        key == "validator_index" ? std::vector{key} : std::vector<std::string>());
}

const auto raw = raw_table("attestation_rewards", LongReplies::in_parts);
const auto raw_parts = raw_parts_table("raw_attestation_reward_parts");
const auto earned =
    reward_table("attestation_rewards",
                 "What each validator earned by its vote in each epoch, in gwei, from Altair. A penalty is negative.",
                 "validator_index", "The validator.");
const auto ideal =
    reward_table("ideal_attestation_rewards", "What a perfect vote would have earned in each epoch, in gwei.",
                 "effective_balance", "The effective balance that it is for.");

/// Some nodes refuse an index that is not yet in that epoch's registry.
std::vector<Request> requests(const Subject& subject) {
    const Request all{fmt::format("/eth/v1/beacon/rewards/attestations/{}", subject.epoch()), "[]"};
    if (!subject.validators.indexes) return {all};
    return {{all.path, subject.validators.to_json()}, all};
}

/// Caplin lists an ideal for each validator, with zeros for one that is not active.
void read_ideal(const Subject& subject, Json data, Batch& batch) {
    const auto worth = [](Json item) {
        return std::tuple(item.read("target", parse_int64), item.read("source", parse_int64),
                          item.read("head", parse_int64));
    };
    std::map<uint64_t, Json> by_balance;
    for (const Json& item : data["ideal_rewards"].items()) {
        Json& best = by_balance.try_emplace(item.read("effective_balance", parse_uint64), item).first->second;
        if (worth(item) > worth(best)) best = item;
    }
    for (const auto& [balance, item] : by_balance) batch.add(ideal, {subject, item, balance});
}

void read_earned(const Subject& subject, uint64_t index, Json item, Batch& batch) {
    batch.add(earned, {subject, item, index});
}

}  // namespace

const Dataset& attestation_rewards() {
    static const Dataset dataset{
        .info = {.name = "attestation_rewards",
                 .version = 1,
                 .raw = &raw,
                 .raw_parts = &raw_parts,
                 .derived = {&earned, &ideal}},
        .since = Fork::altair,
        .cadence = Cadence::each_epoch,
        // A vote can be included until the next epoch ends.
        .epochs_spanned = 2,
        .narrows = true,
        .requests = requests,
        .read = read_ideal,
        .streamed = {.array = "total_rewards",
                     .index_key = "validator_index",
                     .read = read_earned,
                     .check = check_attestation_rewards,
                     .repetitive = "ideal_rewards"},
    };
    return dataset;
}

}  // namespace chainkeep::consensus
