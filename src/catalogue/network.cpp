#include "catalogue/network.hpp"

#include "base/log.hpp"
#include "catalogue/loaders.hpp"
#include "codec/hex.hpp"
#include "codec/number.hpp"
#include "consensus/network_tables.hpp"
#include "monitor/metrics.hpp"

namespace chainkeep {
namespace {

using consensus::ChainSpec;

constexpr uint64_t default_chunk_size = 100;

constexpr std::string_view chain_prefix = "chain ";

StoreInfo adopt(Store& store, const Network& network, std::optional<uint64_t> chunk_size) {
    store.migrate(StoredTables(store).all,
                  StoreInfo{network.id, network.name, chunk_size.value_or(default_chunk_size)});
    // Another process may have created it first.
    check_network(store, network);
    StoreInfo info = *store.info();
    if (chunk_size && chunk_size != info.chunk_size)
        log::warning("the store keeps the chunk size that it was created with, {}", info.chunk_size);
    return info;
}

/// A fork may be scheduled or moved, but not under blocks that are stored.
void check_schedule(StoreReader& store, const ChainSpec& stored, const ChainSpec& offered) {
    const Position stored_end = store.coverage().end_of("blocks", Stage::load);
    for (const ChainSpec* spec : {&stored, &offered}) {
        for (const auto& fork : spec->forks()) {
            if (!fork.slot || stored.fork_at(*fork.slot).name == offered.fork_at(*fork.slot).name) continue;
            if (stored_end <= std::to_underlying(*fork.slot)) continue;
            throw Error("the node has slot {} in {}, and the store has it in {}; is the node out of date?",
                        std::to_underlying(*fork.slot), offered.fork_at(*fork.slot).name,
                        stored.fork_at(*fork.slot).name);
        }
    }
}

std::optional<std::string> payload_of(StoreReader& store, const Table& table) {
    std::optional<std::string> payload;
    store.read_whole(table, [&](const StoredRow& row) { payload = row.text("payload"); });
    return payload;
}

}  // namespace

void note_forks(const ChainSpec& spec) {
    for (const auto& fork : spec.forks()) {
        if (!fork.slot) continue;
        metrics::note_fork(spec.network_name(), fork.name, fork.version, std::to_underlying(fork.epoch),
                           std::to_underlying(*fork.slot), fork.known.has_value());
    }
}

Network network_of(const ChainSpec& spec) {
    return {spec.genesis().network_id(), spec.network_name()};
}

Network network_of(const execution::Chain& chain) {
    return {fmt::format("{}{}", chain_prefix, chain.id), chain.name()};
}

void check_network(StoreReader& store, const Network& network) {
    const auto found = store.info();
    if (!found || found->network_id == network.id) return;
    throw Error("the store at {} holds {} ({}), and the node is on {} ({}); choose another --store", store.location(),
                found->network_name, found->network_id, network.name, network.id);
}

void check_same_network(const ChainSpec& spec, const execution::Chain& chain) {
    if (spec.chain_id().value_or(chain.id) == chain.id) return;
    throw Error(
        "the two layers are of different networks: the beacon chain is {}, with chain id {}, and the execution layer "
        "has chain id {}",
        spec.network_name(), *spec.chain_id(), chain.id);
}

void check_same_chain(Source& beacon, Source& rpc, const std::stop_token& stop) {
    const RetryBudget once{.stop = stop};
    std::optional<ExecutionBlockId> payload;
    std::optional<Link> block;
    try {
        const auto slot = beacon.view().finalized_position();
        if (slot)
            beacon.fetch(
                {*slot, *slot + 1}, Tie::near, 0, [&](const Record& record) { payload = record.shared_block(); }, once);
        if (!payload || payload->number > rpc.view().head.position) return;
        rpc.read_headers([&](ChainReader& node) { block = node.header_at(payload->number); }, once);
    } catch (const Interrupted&) {
        throw;
    } catch (const Error& error) {
        // Each commit is checked anyway; this only refuses sooner.
        return log::debug("cannot compare the two layers' nodes yet: {}", error.what());
    }
    if (block->hash == payload->hash) return;
    throw Error(
        "the two nodes are of different networks: the beacon node has finalized {} as block {}, and the execution node "
        "has {}",
        to_hex(payload->hash), payload->number, to_hex(block->hash));
}

StoreInfo adopt_network(Store& store, const execution::Chain& chain, std::optional<uint64_t> chunk_size) {
    return adopt(store, network_of(chain), chunk_size);
}

StoreInfo adopt_network(Store& store, const ChainSpec& spec, std::optional<uint64_t> chunk_size) {
    StoreInfo info = adopt(store, network_of(spec), chunk_size);
    const auto stored = stored_spec(store);
    if (stored) check_schedule(store, *stored, spec);
    note_forks(spec);
    if (!stored || stored->values() != spec.values()) store.replace_whole(consensus::network_rows(spec));
    return info;
}

std::optional<ChainSpec> stored_spec(StoreReader& store) {
    if (!store.info()) return std::nullopt;
    auto genesis = payload_of(store, consensus::raw_genesis_table());
    auto spec = payload_of(store, consensus::raw_specs_table());
    if (!genesis || !spec) return std::nullopt;
    return ChainSpec(consensus::Genesis(std::move(*genesis)), std::move(*spec));
}

std::optional<execution::Chain> stored_chain(StoreReader& store) {
    return store.info().transform([](const StoreInfo& info) {
        return execution::Chain{parse_uint64(info.network_id.substr(chain_prefix.size()))};
    });
}

}  // namespace chainkeep
