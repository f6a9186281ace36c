#include "codec/text.hpp"
#include "consensus/datasets/all.hpp"

namespace chainkeep::consensus {
namespace {

/// The item is the API's entry, and the index is the validator's.
using Row = const SubjectItem<Json>&;

uint64_t number(Row row, std::string_view key) {
    return row.item["validator"].read(key, parse_uint64);
}

const auto raw = raw_table("validators", LongReplies::in_parts);
const auto raw_parts = raw_parts_table("raw_validator_parts");

const auto table = [] {
    auto declared = slot_table<Subject, Json>(
        "validators", "Each validator in the state of each snapshot's slot. An epoch that is not yet set is 2^64-1.",
        {"validator_index"},
        {
            {"validator_index", "Its index.", [](Row r) { return r.index; }},
            {"balance", "In gwei.", [](Row r) { return r.item.read("balance", parse_uint64); }},
            {"status", "Such as `active_ongoing`.",
             [](Row r) { return readable_text(as_bytes(r.item["status"].text())); }},
            {"pubkey", "Its key.", [](Row r) { return r.item["validator"].read("pubkey", from_hex<48>); }},
            {"withdrawal_credentials", "Who may withdraw.",
             [](Row r) { return r.item["validator"].read("withdrawal_credentials", from_hex<32>); }},
            {"effective_balance", "The gwei that its votes weigh.",
             [](Row r) { return number(r, "effective_balance"); }},
            {"slashed", "1 or 0.", [](Row r) -> uint32_t { return r.item["validator"]["slashed"].boolean() ? 1 : 0; }},
            {"activation_eligibility_epoch", "When it joined the queue.",
             [](Row r) { return unbounded(number(r, "activation_eligibility_epoch")); }},
            {"activation_epoch", "When it starts.", [](Row r) { return unbounded(number(r, "activation_epoch")); }},
            {"exit_epoch", "When it stops.", [](Row r) { return unbounded(number(r, "exit_epoch")); }},
            {"withdrawable_epoch", "When its balance is paid out.",
             [](Row r) { return unbounded(number(r, "withdrawable_epoch")); }},
        },
        {"validator_index"});
    declared.local_lookups = {"pubkey"};
    return declared;
}();

/// A GET takes at most 64 ids, so a filter goes in a POST.
std::vector<Request> requests(const Subject& subject) {
    const Request all{fmt::format("/eth/v1/beacon/states/{}/validators", subject.position)};
    if (!subject.validators.indexes) return {all};
    return {{all.path, fmt::format(R"({{"ids":{}}})", subject.validators.to_json())}, all};
}

void read_validator(const Subject& subject, uint64_t index, Json item, Batch& batch) {
    batch.add(table, {subject, item, index});
}

}  // namespace

const Dataset& validators() {
    static const Dataset dataset{
        .info = {.name = "validators", .version = 1, .raw = &raw, .raw_parts = &raw_parts, .derived = {&table}},
        .cadence = Cadence::snapshots,
        .narrows = true,
        .requests = requests,
        .streamed = {.array = "data", .index_key = "index", .is_dense = true, .read = read_validator},
    };
    return dataset;
}

}  // namespace chainkeep::consensus
