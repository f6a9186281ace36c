#include "engine/network.hpp"

#include "base/log.hpp"
#include "consensus/blocks/loader.hpp"
#include "consensus/network_tables.hpp"

namespace chainkeep {
namespace {

using consensus::ChainSpec;

constexpr uint64_t default_chunk_size = 100;

StoreInfo adopt(Store& store, const StoreInfo& wanted, bool chunk_size_was_asked_for) {
    const auto check_network = [&](const StoreInfo& found) {
        if (found.network_id == wanted.network_id) return;
        throw Error("the store at {} holds {} ({}), and the node is on {} ({}); choose another --store",
                    store.location(), found.network_name, found.network_id, wanted.network_name, wanted.network_id);
    };
    if (const auto found = store.info()) check_network(*found);
    store.create(wanted, tables_of(store.layer()));
    // Another process may have created it first.
    StoreInfo info = existing_info(store);
    check_network(info);
    if (chunk_size_was_asked_for && info.chunk_size != wanted.chunk_size) {
        log::warning("the store keeps the chunk size that it was created with, {}", info.chunk_size);
    }
    return info;
}

/// A fork may be scheduled or moved, but not under blocks that are stored.
void check_schedule(Store& store, const ChainSpec& stored, const ChainSpec& offered) {
    for (const ChainSpec* spec : {&stored, &offered}) {
        for (const auto& fork : spec->forks()) {
            if (!fork.slot || stored.fork_at(*fork.slot).name == offered.fork_at(*fork.slot).name) continue;
            store.visit_spans({std::to_underlying(*fork.slot), no_end}, [&](const Span& span) {
                if (span.status != Status::completed) return;
                throw Error("the node has slot {} in {}, and the store has it in {}; is the node out of date?",
                            std::to_underlying(*fork.slot), offered.fork_at(*fork.slot).name,
                            stored.fork_at(*fork.slot).name);
            });
        }
    }
}

std::optional<std::string> payload_of(Store& store, const Table& table) {
    std::optional<std::string> payload;
    store.read_whole(table, [&](const StoredRow& row) { payload = row.text("payload"); });
    return payload;
}

}  // namespace

std::vector<const LoaderInfo*> loaders_of(Layer layer) {
    if (layer == Layer::execution) return {};
    return {&consensus::blocks_info()};
}

Tables tables_of(Layer layer) {
    Tables tables;
    for (const LoaderInfo* loader : loaders_of(layer)) {
        tables.append_range(loader->derived);
        tables.push_back(loader->raw);
    }
    if (layer == Layer::consensus) tables.append_range(consensus::network_tables());
    return tables;
}

StoreInfo existing_info(Store& store) {
    auto info = store.info();
    if (!info) throw Error("there is no store at {}; chainkeep sync makes one", store.location());
    return std::move(*info);
}

StoreInfo adopt_network(Store& store, const ChainSpec& spec, std::optional<uint64_t> chunk_size) {
    StoreInfo info = adopt(
        store,
        {format_version, spec.genesis().network_id(), spec.network_name(), chunk_size.value_or(default_chunk_size)},
        chunk_size.has_value());
    const auto stored = stored_spec(store);
    if (stored) check_schedule(store, *stored, spec);
    if (!stored || stored->values() != spec.values()) store.replace_whole(consensus::network_rows(spec));
    return info;
}

std::optional<ChainSpec> stored_spec(Store& store) {
    auto genesis = payload_of(store, consensus::raw_genesis_table());
    auto spec = payload_of(store, consensus::raw_specs_table());
    if (!genesis || !spec) return std::nullopt;
    return ChainSpec(consensus::Genesis(std::move(*genesis)), std::move(*spec));
}

}  // namespace chainkeep
