#include "consensus/public_networks.hpp"

#include <set>

#include "codec/hex.hpp"
#include "consensus/blocks/loader.hpp"
#include "support.hpp"

namespace chainkeep::consensus {
namespace {

TEST(PublicNetworks, OnlyTheirExactNamesHaveASpec) {
    for (const char* name : {"mainnet", "sepolia", "holesky", "hoodi", "gnosis", "chiado"})
        EXPECT_EQ(public_spec(name).value().network_name(), name);
    for (const char* name : {"", "devnet", "Mainnet", "mainnet-"}) EXPECT_FALSE(public_spec(name)) << name;
}

TEST(PublicNetworks, SepoliasGenesisIsThatOfANode) {
    SKIP_WITHOUT_CHAIN_DATA();
    const Genesis real(test::recorded("beacon/sepolia/genesis/lighthouse-v7.0.0.json.gz"));
    const ChainSpec spec = public_spec("sepolia").value();
    EXPECT_EQ(spec.genesis().network_id(), real.network_id());
    EXPECT_EQ(to_hex(spec.genesis().fork_version), to_hex(real.fork_version));
}

TEST(PublicNetworks, EveryValueIsThatOfEachRecordedNode) {
    SKIP_WITHOUT_CHAIN_DATA();
    std::set<std::string> networks;
    for (const auto& row : test::recorded_index("beacon")) {
        const std::string& file = row.at("file");
        if (!file.contains("/spec/")) continue;
        const ChainSpec ours = public_spec(row.at("network")).value();
        const ChainSpec real(ours.genesis(), test::recorded("beacon/" + file));
        for (const auto& [key, value] : ours.values()) {
            // A recording may be older than a fork's schedule.
            const size_t fork_name_end = key.starts_with("GENESIS") ? std::string::npos : key.find("_FORK_");
            if (fork_name_end != std::string::npos) {
                const auto epoch = real.number(key.substr(0, fork_name_end) + "_FORK_EPOCH");
                if (!epoch || !real.first_slot_of(Epoch{*epoch})) continue;
            }
            if (key == "SECONDS_PER_SLOT") continue;
            EXPECT_THAT(real.values(), testing::Contains(testing::Pair(key, value))) << file;
        }
        EXPECT_EQ(ours.slot_duration_ms(), real.slot_duration_ms()) << file;
        for (const ScheduledFork& fork : real.forks()) {
            if (fork.slot) {
                EXPECT_EQ(ours.start_of(fork.known.value()), std::to_underlying(*fork.slot)) << file;
            }
        }
        networks.insert(row.at("network"));
    }
    EXPECT_THAT(networks, testing::ElementsAre("holesky", "hoodi", "mainnet", "sepolia"));
}

TEST(PublicNetworks, TheirRecordedBlocksGiveTheListedForksAndRoots) {
    SKIP_WITHOUT_CHAIN_DATA();
    std::set<std::string> networks;
    for (const auto& row : test::recorded_index("beacon")) {
        const std::string& file = row.at("file");
        const auto spec = public_spec(row.at("network"));
        if (!spec || !file.contains("/blocks/") || !file.contains(".ssz")) continue;
        EXPECT_EQ(spec->fork_at(Slot{std::stoull(row.at("slot"))}).name, row.at("fork")) << file;
        const std::string bytes = test::recorded("beacon/" + file);
        Arena arena;
        EXPECT_EQ(to_hex(decode_block(bytes, Wire::ssz, *spec, arena).root), row.at("block_root")) << file;
        networks.insert(row.at("network"));
    }
    EXPECT_THAT(networks, testing::IsSupersetOf({"gnosis", "holesky", "mainnet"}));
}

}  // namespace
}  // namespace chainkeep::consensus
