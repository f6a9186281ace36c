#include "staking/stored_labels.hpp"

namespace chainkeep::staking {

consensus::Labels read_labels(StoreReader& store) {
    consensus::Labels labels;
    if (!store.info() || store.needs_upgrade()) return labels;
    store.read_whole(consensus::labels_table(), [&](const StoredRow& row) {
        labels[row.number("validator_index")] = consensus::Labelled::of(row);
    });
    return labels;
}

void write_labels(Store& store, const consensus::Labels& watched) {
    const consensus::Labels stored = read_labels(store);
    consensus::Labels labels = watched;
    for (auto [index, earlier] : stored) {
        earlier.is_watched = false;
        labels.try_emplace(index, std::move(earlier));
    }
    if (labels != stored) store.replace_whole(just(consensus::rows_of(labels)));
}

}  // namespace chainkeep::staking
