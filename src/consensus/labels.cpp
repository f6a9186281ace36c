#include "consensus/labels.hpp"

#include <ranges>

namespace chainkeep::consensus {
namespace {

using Row = const Labelled&;

const TableOf<Labelled> table{
    "validator_labels",
    "Each validator that `--validators` has named, with what its file says of it.",
    {"validator_index"},
    {
        {"validator_index", "The validator.", [](Row r) { return r.index; }},
        {"pubkey", "Its key; NULL if the node would not tell.", [](Row r) { return r.pubkey; }},
        {"label", "Its label; empty if it has none.", [](Row r) { return r.label; }},
        {"fee_recipient", "The address that its blocks should pay.", [](Row r) { return r.fee_recipient; }},
        {"idle_until_slot", "It had no duty before this slot.", [](Row r) { return r.idle_until; }},
        {"watched", "Whether the last list that was given has it.", [](Row r) { return r.is_watched; }},
    }};

}  // namespace

Labelled Labelled::of(const StoredRow& row) {
    Labelled one{.index = row.number("validator_index"),
                 .label = std::string(row.text("label")),
                 .idle_until = row.number("idle_until_slot"),
                 .is_watched = row.number("watched") != 0};
    if (!row.is_null("pubkey")) one.pubkey = from_hex<48>(row.text("pubkey"));
    if (!row.is_null("fee_recipient")) one.fee_recipient = from_hex<20>(row.text("fee_recipient"));
    return one;
}

const Table& labels_table() {
    return table;
}

Rows rows_of(const Labels& labels) {
    return table.rows_of(labels | std::views::values);
}

}  // namespace chainkeep::consensus
