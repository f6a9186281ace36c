#include <fstream>

#include "cli/settings/command_line.hpp"
#include "codec/hex.hpp"
#include "codec/text.hpp"
#include "support.hpp"

namespace chainkeep::cli {
namespace {

using execution::Contract;
using testing::ElementsAre;
using testing::IsEmpty;
using Texts = std::vector<std::string>;

const std::string usdc = "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48";
const std::string weth = "0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2";

Address address(const std::string& text) {
    return from_hex<20>(text);
}

Hash word(const std::string& digits, char padding = '0') {
    return from_hex("0x" + std::string(64 - digits.size(), padding) + digits);
}

Texts event_names(const Contract& contract) {
    Texts names;
    for (const auto& wanted : contract.events) names.push_back(wanted.event.name);
    return names;
}

std::vector<Contract> from_flags(const Texts& flags, std::vector<const char*> arguments = {"chainkeep", "sync"}) {
    for (const std::string& flag : flags) arguments.push_back(flag.c_str());
    return parse_command_line(static_cast<int>(arguments.size()), arguments.data())->options.contracts;
}

TEST(ContractFlags, ApplyTheAbiAndTheEventsToEachContract) {
    const auto contracts = from_flags({"--event", "Transfer", "--contract", "myTokens=" + weth + ", " + usdc,
                                       "--contract", "all=any", "--contract", "my-tokens=" + to_upper(usdc), "--abi",
                                       "erc20", "--event", "Paused(bool a, bool b)"});
    ASSERT_EQ(contracts.size(), 2);
    EXPECT_EQ(contracts[0].name, "my_tokens");
    EXPECT_THAT(contracts[0].addresses, ElementsAre(address(usdc), address(weth)));
    EXPECT_THAT(contracts[1].addresses, IsEmpty());
    for (const Contract& contract : contracts) EXPECT_THAT(event_names(contract), ElementsAre("Transfer", "Paused"));
    for (const char* verb : {"run", "batch"})
        EXPECT_EQ(from_flags({"--contract", "a=any", "--abi", "erc721"}, {"chainkeep", "transform", verb})
                      .at(0)
                      .events.size(),
                  3);
    EXPECT_THAT(from_flags({}), IsEmpty());
}

TEST(ContractFlags, AreRefusedWithTheCause) {
    for (const auto& [contract, cause] :
         std::map<std::string, std::string>{{"usdc", "write NAME=ADDRESS"},
                                            {usdc, "write NAME=ADDRESS"},
                                            {"a=", "no address follows"},
                                            {"a=" + usdc + ",", "'' is no address"},
                                            {"a=0x12", "it has 2 hex digits"},
                                            {"a=usdc.eth", "does not start with 0x"},
                                            {"1inch=any", "begin with a letter"},
                                            {"caf\u00e9=any", "use a to z"},
                                            {std::string(31, 'a') + "=any", "over 30 characters"}}) {
        EXPECT_REFUSED(from_flags({"--contract", contract, "--abi", "erc20"}), UsageError, cause);
    }
    EXPECT_REFUSED(from_flags({"--contract", "a=any", "--contract", "a=" + usdc}), UsageError,
                   "both addresses and 'any'");
    EXPECT_REFUSED(from_flags({"--contract", "a=any"}), UsageError, "needs --abi");
    EXPECT_REFUSED(from_flags({"--abi", "erc20"}), UsageError, "need --contract");
    EXPECT_REFUSED(from_flags({"--contract", "a=any", "--event", "Transfer"}), UsageError, "add an ABI");
    EXPECT_REFUSED(from_flags({"--contract", "a=any", "--abi", "erc-20"}), UsageError, "built-in ABIs are erc20");
}

class ContractsFile : public testing::Test {
  protected:
    std::string write(const std::string& name, const std::string& text) const {
        std::ofstream(folder_.path() + "/" + name) << text;
        return folder_.path() + "/" + name;
    }
    std::vector<Contract> read(const std::string& text) const {
        return from_flags({"--contracts", write("c.toml", text)});
    }

    /// The values that `where = { x = ... }` allows for an indexed argument of this type.
    std::vector<Hash> topics(const std::string& type, const std::string& value) const {
        return read(fmt::format("[contracts.a]\nevents = 'E({} indexed x)'\nwhere.x = {}", type, value))
            .at(0)
            .events.at(0)
            .topics[0];
    }

    test::ScratchFolder folder_;
};

TEST_F(ContractsFile, PutsAFactoryBeforeItsChildren) {
    write("maker.abi",
          "\xEF\xBB\xBF"
          "event Made(uint id, address indexed newPool)\r\nevent Other()\r\n");
    const auto contracts = read("\xEF\xBB\xBF[contracts.a]\r\n\r\n" + fmt::format(R"toml(
        factory = {{ contract = "PoolV3", event = "Spawned", parameter = "arg_0" }}
        abi = ["erc20", "event Sync(uint112 a)"]
        [contracts.PoolV3]
        factory = {{ contract = "z", event = "Made", parameter = "newPool" }}
        events = ["Spawned(address, bool ok)"]
        [contracts.z]
        address = ["{1}", "{0}", "{1}"]
        abi = "maker.abi"
        events = "Other"
        start_block = 12_369_621
        end_block = "13M"
        [contracts.direct]
        factory = {{ contract = "{0}", event = "New(address it)", parameter = "it" }}
        abi = "erc20")toml",
                                                                                  usdc, weth));
    ASSERT_EQ(contracts.size(), 4);
    EXPECT_THAT(contracts[0].factory->addresses, ElementsAre(address(usdc)));
    EXPECT_THAT(contracts[1].addresses, ElementsAre(address(usdc), address(weth)));
    EXPECT_THAT(event_names(contracts[1]), ElementsAre("Other"));
    EXPECT_EQ(contracts[1].start_block, 12'369'621);
    EXPECT_EQ(contracts[1].end_block, 13'000'000);
    EXPECT_EQ(contracts[2].factory->contract, "z");
    EXPECT_EQ(contracts[2].factory->event.text(), "Made(uint256 id, address indexed newPool)");
    EXPECT_EQ(contracts[2].factory->parameter, 1);
    EXPECT_EQ(contracts[3].factory->contract, "pool_v3");
    EXPECT_THAT(event_names(contracts[3]), ElementsAre("Transfer", "Approval", "Sync"));
}

TEST_F(ContractsFile, FiltersEachEventThatIndexesTheArgument) {
    const auto events = read(fmt::format(R"toml([contracts.a]
        abi = ["erc20", "E(bool b, uint indexed blockNumber, address indexed _from)", "F(address to)"]
        where = {{ to = "{0}", from_address = ["{1}", "{0}", "{1}"], arg_block_number = 7 }})toml",
                                         usdc, weth))
                            .at(0)
                            .events;
    const std::vector both{word(usdc.substr(2)), word(weth.substr(2))};
    EXPECT_EQ(events.at(0).topics, (execution::TopicFilter{both, {both[0]}, {}}));
    EXPECT_EQ(events.at(1).topics, execution::TopicFilter{});
    EXPECT_EQ(events.at(2).topics, (execution::TopicFilter{std::vector{word("7")}, both, {}}));
    EXPECT_EQ(events.at(3).topics, execution::TopicFilter{});
}

TEST_F(ContractsFile, FiltersByValuesOfEveryType) {
    // viem's Keccak-256 of "hello".
    const std::string hello = "1c8aff950685c2ed4bc3174f3472287b56d9517b9c948127319a09a7a36deac8";
    EXPECT_THAT(topics("uint256", "[3000, '0xFF', '100000000000000000000']"),
                ElementsAre(word("ff"), word("bb8"), word("56bc75e2d63100000")));
    EXPECT_THAT(topics("int8", "[-128, 127, '-0']"), ElementsAre(word("0"), word("7f"), word("80", 'f')));
    EXPECT_THAT(topics("bool", "true"), ElementsAre(word("1")));
    EXPECT_THAT(topics("bytes2", "'0xABcd'"), ElementsAre(word("abcd" + std::string(60, '0'))));
    EXPECT_THAT(topics("string", "'hello'"), ElementsAre(word(hello)));
    EXPECT_THAT(topics("bytes", "'0x68656c6c6f'"), ElementsAre(word(hello)));
    EXPECT_THAT(topics("uint8[]", "'0x" + hello + "'"), ElementsAre(word(hello)));
    for (const auto& [type, value, cause] :
         std::vector<std::array<std::string, 3>>{{"uint8", "256", "where: x: '256' is no uint8: it is out of range"},
                                                 {"uint256", "-1", "out of range"},
                                                 {"int8", "128", "out of range"},
                                                 {"int256", "'0x8" + std::string(63, '0') + "'", "out of range"},
                                                 {"uint256", "1e18", "with all its digits"},
                                                 {"uint256", "100000000000000000000", "needs quotes"},
                                                 {"bool", "1", "true or false"},
                                                 {"address", "0x01", "needs quotes"},
                                                 {"bytes2", "'0xab'", "expected 2 bytes"},
                                                 {"(bool,bool)", "'yes'", "give its hash"},
                                                 {"bool", "[]", "the list is empty"}}) {
        EXPECT_REFUSED(topics(type, value), UsageError, cause);
    }
}

TEST_F(ContractsFile, IsRefusedWithTheEntryAndTheCause) {
    const auto made_by = [](const std::string& contract, const std::string& event = "Approval",
                            const std::string& parameter = "owner") {
        return fmt::format("factory = {{ contract = '{}', event = '{}', parameter = '{}' }}\n", contract, event,
                           parameter);
    };
    const std::string other = "[contracts.b]\nabi = ['erc20', 'erc721']\n";
    for (const auto& [lines, cause] : std::map<std::string, std::string>{
             {"adress = '0x'", ": 'adress' is no key here"},
             {"address = []", ": address: the list is empty"},
             {"address = ''", ": address: '' is no address"},
             {"address = " + usdc, ", line 3: an address or any other"},
             {"address = 0x01", ": address: an address or any other"},
             {"abi = 'erc721'", ", line 3: "},
             {"events = []", ": events: the list is empty"},
             {"events = ['Swap']", ": the ABI has no event 'Swap'"},
             {"start_block = -1", ": start_block: expected a block number"},
             {"start_block = 5\nend_block = 5", ": end_block must be above"},
             {"where.value = 1",
              ": where: value: no chosen event has an indexed argument of this name; they have from,"},
             {fmt::format("where = {{ to = '{0}', to_address = '{0}' }}", usdc), ": where: to_address: another key"},
             {"[contracts.A]\nabi = 'erc20'", ": the name a is taken by"},
             {"factory.contract = 'b'", ": factory: 'event' is missing"},
             {made_by("b"), ": factory: no contract is named b"},
             {made_by(usdc) + "address = '" + usdc + "'", ": give 'address' or"},
             {made_by("b") + other + made_by("a"), ": factory: the factories form a cycle: a, made by b, made by a"},
             {made_by("b") + other, ": factory: event: several events fit"},
             {made_by("b", "Approval", "value") + other,
              ": factory: parameter: 'value' is no parameter of type address"}}) {
        EXPECT_REFUSED(read("[contracts.a]\nabi = 'erc20'\n" + lines), UsageError, "c.toml, [contracts.a]" + cause);
    }
    EXPECT_REFUSED(read(""), UsageError, "c.toml has no [contracts.NAME]");
    EXPECT_REFUSED(read("[contract.a]"), UsageError, "'contract' is no key");
    EXPECT_REFUSED(read("[contracts.a]"), UsageError, "it needs 'abi'");
    EXPECT_REFUSED(read(std::string("\xFF\xFE[\0", 4)), UsageError, "UTF-16");
    EXPECT_REFUSED(from_flags({"--contracts", folder_.path()}), UsageError, "Is a directory");
}

TEST_F(ContractsFile, HasLimits) {
    const auto list = [](size_t count) {
        std::string text;
        for (size_t i = 0; i < count; ++i) text += fmt::format("'0x{:040x}',\n", i);
        return "[" + text + "]";
    };
    const std::string entry = "[contracts.a]\nabi = 'erc20'\n";
    EXPECT_EQ(read(entry + "address = " + list(100'000)).at(0).addresses.size(), 100'000);
    EXPECT_REFUSED(read(entry + "address = " + list(100'001)), UsageError, "over 100000 addresses");
    EXPECT_EQ(topics("address", list(1000)).size(), 1000);
    EXPECT_REFUSED(topics("address", list(1001)), UsageError, "over 1000 values");
    EXPECT_REFUSED(read(entry + std::string(16 << 20, '\n')), UsageError, "is over 16 MB");
}

}  // namespace
}  // namespace chainkeep::cli
