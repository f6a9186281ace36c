#include "consensus/public_networks.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include <fmt/format.h>

#include "codec/text.hpp"

namespace chainkeep::consensus {
namespace {

/// What differs between the presets of the public networks. `ChainSpec` takes mainnet's value for any other limit.
struct PresetFacts {
    std::string_view name;
    uint64_t seconds_per_slot;
    uint64_t slots_per_epoch;
    uint64_t epochs_per_sync_period;
    uint64_t max_withdrawals;
};

constexpr PresetFacts mainnet_preset{"mainnet", 12, 32, 256, 16};
constexpr PresetFacts gnosis_preset{"gnosis", 5, 16, 512, 8};
constexpr uint64_t slots_per_historical_root = 8192;
constexpr uint64_t unscheduled = std::numeric_limits<uint64_t>::max();

struct PublicNetwork {
    std::string_view name;
    PresetFacts preset;
    uint64_t chain_id;
    uint64_t genesis_time;
    std::string_view validators_root;
    /// Both in the order of `Fork`.
    std::array<uint32_t, fork_names.size()> fork_versions;
    std::array<uint64_t, fork_names.size()> fork_epochs;
};
static_assert(latest_fork == Fork::gloas, "give each network the new fork's version and epoch");

// From each network's config.yaml, in the repositories of eth-clients and in gnosischain/configs.
constexpr auto networks = std::to_array<PublicNetwork>({
    {"mainnet",
     mainnet_preset,
     1,
     1606824023,
     "0x4b363db94e286120d76eb905340fdd4e54bfe9f06bf33ff6cf5ad27f511bfe95",
     {0x00000000, 0x01000000, 0x02000000, 0x03000000, 0x04000000, 0x05000000, 0x06000000},
     {0, 74240, 144896, 194048, 269568, 364032, 411392, unscheduled}},
    {"sepolia",
     mainnet_preset,
     11155111,
     1655733600,
     "0xd8ea171f3c94aea21ebc42a1ed61052acf3f9209c00e4efbaaddac09ed9b8078",
     {0x90000069, 0x90000070, 0x90000071, 0x90000072, 0x90000073, 0x90000074, 0x90000075, 0x90000076},
     {0, 50, 100, 56832, 132608, 222464, 272640, 353024}},
    {"holesky",
     mainnet_preset,
     17000,
     1695902400,
     "0x9143aa7c615a7f7115e2b6aac319c03529df8242ae705fba9df39b79c59fa8b1",
     {0x01017000, 0x02017000, 0x03017000, 0x04017000, 0x05017000, 0x06017000, 0x07017000},
     {0, 0, 0, 256, 29696, 115968, 165120, unscheduled}},
    {"hoodi",
     mainnet_preset,
     560048,
     1742213400,
     "0x212f13fc4df078b6cb7db228f1c8307566dcecf900867401a92023d7ba99cb5f",
     {0x10000910, 0x20000910, 0x30000910, 0x40000910, 0x50000910, 0x60000910, 0x70000910},
     {0, 0, 0, 0, 0, 2048, 50688, unscheduled}},
    {"gnosis",
     gnosis_preset,
     100,
     1638993340,
     "0xf5dcb5564e829aab27264b9becd5dfaa017085611224cb3036f573368dbb9d47",
     {0x00000064, 0x01000064, 0x02000064, 0x03000064, 0x04000064, 0x05000064, 0x06000064},
     {0, 512, 385536, 648704, 889856, 1337856, 1714688, unscheduled}},
    {"chiado",
     gnosis_preset,
     10200,
     1665396300,
     "0x9d642dac73058fbf39c0ae41ab1e34e4d889043cb199851ded7095bc99eb4c1e",
     {0x0000006f, 0x0100006f, 0x0200006f, 0x0300006f, 0x0400006f, 0x0500006f, 0x0600006f},
     {0, 90, 180, 244224, 516608, 948224, 1353216, unscheduled}},
});

std::string genesis_reply(const PublicNetwork& network) {
    return fmt::format(
        R"({{"data":{{"genesis_time":"{}","genesis_validators_root":"{}","genesis_fork_version":"0x{:08x}"}}}})",
        network.genesis_time, network.validators_root, network.fork_versions[0]);
}

std::string spec_reply(const PublicNetwork& network) {
    std::string members = fmt::format(R"("CONFIG_NAME":"{}")", network.name);
    const auto add = [&](std::string_view key, const auto& value) {
        members += fmt::format(R"(,"{}":"{}")", key, value);
    };
    add("PRESET_BASE", network.preset.name);
    add("DEPOSIT_CHAIN_ID", network.chain_id);
    add("SECONDS_PER_SLOT", network.preset.seconds_per_slot);
    add("SLOTS_PER_EPOCH", network.preset.slots_per_epoch);
    add("SLOTS_PER_HISTORICAL_ROOT", slots_per_historical_root);
    add("EPOCHS_PER_SYNC_COMMITTEE_PERIOD", network.preset.epochs_per_sync_period);
    add("MAX_WITHDRAWALS_PER_PAYLOAD", network.preset.max_withdrawals);
    add("GENESIS_FORK_VERSION", fmt::format("0x{:08x}", network.fork_versions[0]));
    for (size_t fork = 1; fork < fork_names.size(); ++fork) {
        if (network.fork_epochs.at(fork) == unscheduled) continue;
        const std::string name = to_upper(fork_names.at(fork));
        add(name + "_FORK_VERSION", fmt::format("0x{:08x}", network.fork_versions.at(fork)));
        add(name + "_FORK_EPOCH", network.fork_epochs.at(fork));
    }
    return fmt::format(R"({{"data":{{{}}}}})", members);
}

}  // namespace

std::optional<ChainSpec> public_spec(std::string_view name) {
    const auto* const found = std::ranges::find(networks, name, &PublicNetwork::name);
    if (found == networks.end()) return std::nullopt;
    return ChainSpec(Genesis(genesis_reply(*found)), spec_reply(*found));
}

}  // namespace chainkeep::consensus
