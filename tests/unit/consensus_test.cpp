#include "checks.hpp"
#include "codec/text.hpp"
#include "consensus/blocks/loader.hpp"
#include "support.hpp"

namespace chainkeep::consensus {
namespace {

ChainSpec spec_of_reply(std::string reply) {
    return {
        Genesis(fmt::format(
            R"({{"data": {{"genesis_time": "1000", "genesis_validators_root": "0x{:064}", "genesis_fork_version": "0x00000000"}}}})",
            0)),
        std::move(reply)};
}

ChainSpec spec_with(std::string_view members) {
    return spec_of_reply(fmt::format(R"({{"data": {{"SLOTS_PER_EPOCH": "32", {}}}}})", members));
}

TEST(ChainSpec, ReadsMillisecondsBeforeSecondsAndAssumesNeither) {
    EXPECT_EQ(spec_with(R"("SECONDS_PER_SLOT": "5")").time_of(Slot{3}).unix_seconds, 1015);
    EXPECT_EQ(spec_with(R"("SECONDS_PER_SLOT": "12", "SLOT_DURATION_MS": "1500")").time_of(Slot{3}).unix_seconds, 1004);
    EXPECT_REFUSED(spec_with(R"("CONFIG_NAME": "x")"), BadData, "neither SLOT_DURATION_MS nor SECONDS_PER_SLOT");
}

TEST(ChainSpec, RefusesNumbersThatWouldOverflowTimesAndSizes) {
    EXPECT_REFUSED(spec_with(R"("SLOT_DURATION_MS": "86400001")"), BadData, "over the limit of 86400000");
    EXPECT_REFUSED(spec_with(R"("SECONDS_PER_SLOT": "18446744073709552")"), BadData, "over the limit of 86400");
    EXPECT_REFUSED(spec_with(R"("SECONDS_PER_SLOT": "12", "SYNC_COMMITTEE_SIZE": "18446744073709551615")"), BadData,
                   "SYNC_COMMITTEE_SIZE: 18446744073709551615 is over the limit of 4294967295");
}

TEST(ChainSpec, OfForksThatShareAnEpochTheNewestRules) {
    const ChainSpec spec = spec_with(R"("SECONDS_PER_SLOT": "12", "BELLATRIX_FORK_EPOCH": "0", "ALTAIR_FORK_EPOCH": "0",
        "DENEB_FORK_EPOCH": "2", "CAPELLA_FORK_EPOCH": "2", "ELECTRA_FORK_EPOCH": "18446744073709551615")");
    EXPECT_EQ(spec.fork_at(Slot{63}).name, "bellatrix");
    EXPECT_EQ(spec.fork_at(Slot{64}).name, "deneb");
    EXPECT_EQ(spec.fork_at(Slot{no_end}).name, "deneb");
    EXPECT_FALSE(spec.forks().back().slot);
}

TEST(ChainSpec, AnUnknownForkEndsWhatALoaderSupportsOnlyOnceScheduled) {
    const ChainSpec unscheduled = spec_with(R"("SECONDS_PER_SLOT": "12", "ZETA_FORK_EPOCH": "18446744073709551615")");
    EXPECT_EQ(BlocksLoader(unscheduled).supported().end, no_end);
    const ChainSpec scheduled = spec_with(R"("SECONDS_PER_SLOT": "12", "AAA_FORK_EPOCH": "3", "FULU_FORK_EPOCH": "3")");
    EXPECT_EQ(BlocksLoader(scheduled).supported().end, 96);
    EXPECT_THAT(BlocksLoader(scheduled).unsupported_reason(), testing::HasSubstr("the aaa fork starts at slot 96"));
}

TEST(BlockRecord, WithAnEmptyTransactionIsRefusedBeforeItHasRows) {
    constexpr Slot bellatrix{32};
    constexpr FixedBytes<4> bits{};
    Block block{.message = {.slot = bellatrix}, .preset = &fuzz::devnet_spec().preset_at(bellatrix)};
    block.message.body.sync_aggregate = SyncAggregate{.sync_committee_bits = bits};
    block.message.body.execution_payload = ExecutionPayload{.block_hash = {1}, .transactions = {ByteView()}};
    EXPECT_REFUSED(BlockRecord({fuzz::wires_of(block).ssz, Wire::ssz}, fuzz::devnet_spec()), BadData,
                   "a transaction is empty");
}

TEST(Recorded, EveryClientsSpecIsRead) {
    SKIP_WITHOUT_CHAIN_DATA();
    // The first Deneb slot of each network, from its published configuration.
    const std::map<std::string, uint64_t> deneb{
        {"mainnet", 8'626'176}, {"sepolia", 4'243'456}, {"holesky", 950'272}, {"hoodi", 0}};
    size_t read = 0;
    for (const auto& row : test::recorded_index("beacon")) {
        if (!row.at("file").contains("/spec/")) continue;
        const ChainSpec spec = spec_of_reply(test::recorded("beacon/" + row.at("file")));
        const uint64_t first = deneb.at(row.at("network"));
        EXPECT_EQ(spec.fork_at(Slot{first}).name, "deneb") << row.at("file");
        EXPECT_TRUE(first == 0 || spec.fork_at(Slot{first - 1}).name == "capella") << row.at("file");
        EXPECT_EQ(spec.slot_duration_ms(), 12'000) << row.at("file");
        ++read;
    }
    EXPECT_EQ(read, 7);
}

TEST(Recorded, EverySignedBlockGivesItsListedRootFromBothWires) {
    SKIP_WITHOUT_CHAIN_DATA();
    std::map<Wire, size_t> read;
    for (const auto& row : test::recorded_index("beacon")) {
        const std::string& file = row.at("file");
        if (!file.contains("/blocks/")) continue;
        const ChainSpec spec = spec_with(
            fmt::format(R"("SECONDS_PER_SLOT": "12", "{}_FORK_EPOCH": "0", "MAX_WITHDRAWALS_PER_PAYLOAD": "{}")",
                        to_upper(row.at("fork")), row.at("network") == "gnosis" ? 8 : 16));
        const Wire wire = file.contains(".ssz") ? Wire::ssz : Wire::json;
        const std::string reply = test::recorded("beacon/" + file);
        Arena arena;
        EXPECT_EQ(to_hex(decode_block(reply, wire, spec, arena).root), row.at("block_root")) << file;
        ++read[wire];
    }
    EXPECT_EQ(read[Wire::json], 177);
    EXPECT_EQ(read[Wire::ssz], 177);
}

TEST(Recorded, AHeaderMustHashToTheRootBesideIt) {
    SKIP_WITHOUT_CHAIN_DATA();
    std::string reply = test::recorded("beacon/mainnet/headers/11298059.json.gz");
    EXPECT_EQ(decode_header(reply).link.position, 11'298'059);
    reply.replace(reply.find("11298059"), 8, "11298060");
    EXPECT_REFUSED(decode_header(reply), BadData, "does not hash to the root");
}

}  // namespace
}  // namespace chainkeep::consensus
