#include "consensus/network_tables.hpp"

#include "table/derivation.hpp"

namespace chainkeep::consensus {
namespace {

using Parameter = std::pair<const std::string, std::string>;

const TableOf<std::string> raw_genesis{
    "raw_genesis",
    "The node's reply about genesis.",
    {"retrieved_at"},
    {
        {"payload", "The reply, byte for byte.", [](const std::string& reply) { return Payload{reply}; }},
        {"retrieved_at", "When it was stored.", [](const std::string&) { return Timestamp::now(); }},
    }};

const TableOf<std::string> raw_specs{
    "raw_specs",
    "The node's reply about its configuration, replaced when a value changes.",
    {"retrieved_at"},
    {
        {"payload", "The reply, byte for byte.", [](const std::string& reply) { return Payload{reply}; }},
        {"retrieved_at", "When it was stored.", [](const std::string&) { return Timestamp::now(); }},
    }};

const TableOf<Genesis> genesis{
    "genesis",
    "The network's genesis: one row.",
    {"genesis_time"},
    {
        {"genesis_time", "When slot 0 starts.", [](const Genesis& row) { return row.time; }},
        {"genesis_validators_root", "The root of the first validators.",
         [](const Genesis& row) { return row.validators_root; }},
        {"genesis_fork_version", "The first fork version.", [](const Genesis& row) { return row.fork_version; }},
    }};

const TableOf<Parameter> specs{
    "specs",
    "Each parameter of the node's configuration.",
    {"parameter_name"},
    {
        {"parameter_name", "Such as `SLOTS_PER_EPOCH`.", [](const Parameter& row) { return row.first; }},
        {"parameter_value", "Its value; JSON for a list.", [](const Parameter& row) { return row.second; }},
        {"updated_at", "When it was stored.", [](const Parameter&) { return Timestamp::now(); }},
    }};

const TableOf<ChainSpec> time_helpers{
    "time_helpers",
    "What turns slots into times and epochs: one row.",
    {"genesis_time_unix", "seconds_per_slot", "slots_per_epoch"},
    {
        {"genesis_time_unix", "When slot 0 starts, in seconds since 1970.",
         [](const ChainSpec& spec) { return static_cast<uint64_t>(spec.genesis().time.unix_seconds); }},
        {"seconds_per_slot", "A slot's length, rounded down.",
         [](const ChainSpec& spec) { return spec.slot_duration_ms() / 1000; }},
        {"slots_per_epoch", "An epoch's length.", [](const ChainSpec& spec) { return spec.slots_per_epoch(); }},
        {"slot_duration_ms", "A slot's exact length.", [](const ChainSpec& spec) { return spec.slot_duration_ms(); }},
    }};

}  // namespace

Tables network_tables() {
    return {&genesis, &specs, &time_helpers, &raw_genesis, &raw_specs};
}

const Table& raw_genesis_table() {
    return raw_genesis;
}

const Table& raw_specs_table() {
    return raw_specs;
}

std::vector<Rows> network_rows(const ChainSpec& spec) {
    return {genesis.rows_of(just(spec.genesis())), specs.rows_of(spec.values()), time_helpers.rows_of(just(spec)),
            raw_genesis.rows_of(just(spec.genesis().reply)), raw_specs.rows_of(just(spec.reply()))};
}

}  // namespace chainkeep::consensus
