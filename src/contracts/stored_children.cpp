#include "contracts/stored_children.hpp"

#include "codec/hex.hpp"
#include "execution/events/loader.hpp"
#include "store/state_tables.hpp"

namespace chainkeep {

void read_children(TableReader& store, Range range, execution::Children& children) {
    if (range.empty()) return;
    store.scan(execution::contract_children_table().select({"address"}), range, [&](const StoredRow& row) {
        children.add(row.text("contract"), from_hex<20>(row.text("address")), row.number("block_number"));
    });
}

execution::Children& StoredChildren::before(StateReader& store, Position block) {
    const StateTables& tables = state_tables(store.layer());
    const uint64_t last_change = store.last_change();
    end_ = std::min(end_, block);
    store.scan(tables.changes, {last_change_.value_or(last_change) + 1, last_change + 1}, [&](const StoredRow& row) {
        const Change change = tables.read_change(row);
        if (change.loader == execution::events_info().name) end_ = std::min(end_, change.range.begin);
    });
    children_.forget_from(end_);
    read_children(store, {end_, block}, children_);
    end_ = block;
    last_change_ = last_change;
    return children_;
}

}  // namespace chainkeep
