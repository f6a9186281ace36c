#include <ranges>

#include <gmock/gmock.h>

#include "execution/events/amend.hpp"
#include "execution/events/children.hpp"
#include "execution/events/loader.hpp"
#include "support.hpp"

namespace chainkeep::execution {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const abi::Event transfer = abi::parse_event("Transfer(address indexed from, address indexed to, uint256 value)");
const abi::Event approval = abi::parse_event("Approval(address indexed owner, address indexed spender, uint256 value)");
const abi::Event created = abi::parse_event("Created(address indexed child)");

Address address(uint8_t last) {
    Address made{};
    made.back() = last;
    return made;
}

Hash topic(uint8_t last) {
    Hash made{};
    made.back() = last;
    return made;
}

Contract token(std::vector<Address> addresses, const std::vector<abi::Event>& events = {transfer}) {
    Contract contract{"token", std::move(addresses)};
    for (const abi::Event& event : events) contract.events.push_back({event});
    return contract;
}

/// Every contract was deployed in block 7.
Definitions with(Definitions definitions, const std::vector<Contract>& contracts, std::optional<Position> start = 100) {
    const Starts::Deployment in_block_7 = [](const auto& /*name*/, const auto& /*addresses*/) { return 7; };
    add_contracts(definitions, contracts, {start, in_block_7, in_block_7});
    return definitions;
}

std::vector<std::string> table_names(const Definitions& definitions) {
    return Matcher(definitions).tables() | std::views::transform(&Table::name) | std::ranges::to<std::vector>();
}

TEST(Definitions, StayTheSameWhenNothingNewIsAskedFor) {
    const Definitions first = with({}, {token({address(1), address(2)}, {transfer, approval})});
    EXPECT_EQ(with(first, {token({address(2)})}, 150), first);
    EXPECT_EQ(with(first, {token({address(1)}, {approval})}, std::nullopt), first);
    EXPECT_EQ(Definitions::from_json(first.to_json()), first);
}

TEST(Definitions, AskOnlyForANewAddressAndOnlyFromItsStart) {
    const Definitions first = with({}, {token({address(1)})});
    const Definitions second = with(first, {token({address(1), address(2)})}, 500);
    EXPECT_EQ(second.unfetched_by(first), RangeSet({500, no_end}));
    const auto left = subtract(second.selectors_at(500), first.selectors_at(500));
    ASSERT_EQ(left.size(), 1);
    EXPECT_THAT(left.front().emitters.addresses, ElementsAre(address(2)));
}

TEST(Definitions, MoreForAStoredNameStartsWhereThatDoes) {
    const Definitions first = with({}, {token({address(1)})});
    EXPECT_EQ(with(first, {token({address(1), address(2)})}, std::nullopt).blocks().begin, 100);
}

TEST(Definitions, AStartBlockRaisesAStoredStart) {
    Contract contract = token({address(1)});
    const Definitions first = with({}, {contract}, std::nullopt);
    contract.start_block = 900;
    EXPECT_EQ(with(first, {contract}, std::nullopt).blocks().begin, 900);
}

TEST(Definitions, ALowerStartLacksOnlyTheBlocksBelowTheOldOne) {
    Contract contract = token({address(1)});
    contract.start_block = 60;
    const Definitions first = with({}, {contract});
    Definitions second = first;
    lower_starts(second, 0);
    EXPECT_EQ(second.unfetched_by(first), RangeSet({60, 100}));
}

TEST(Definitions, AWiderFilterIsFetchedAndANarrowerOneIsNot) {
    Contract narrow = token({address(1)});
    narrow.events.front().topics[1] = {topic(9)};
    const Definitions filtered = with({}, {narrow});
    const Definitions whole = with({}, {token({address(1)})});
    EXPECT_EQ(with(filtered, {token({address(1)})}).unfetched_by(filtered), RangeSet({100, no_end}));
    EXPECT_EQ(with(whole, {narrow}), whole);
}

TEST(Definitions, ACorrectedAbiIsDecodedAgainAndNotFetched) {
    const Definitions wrong =
        with({}, {token({address(1)}, {abi::parse_event("Transfer(address from, address to, uint256 value)")})});
    const Definitions right = with(wrong, {token({address(1)})});
    EXPECT_TRUE(right.unfetched_by(wrong).empty());
    EXPECT_EQ(right.decoded_otherwise_by(wrong), RangeSet({100, no_end}));
    EXPECT_THAT(table_names(right), ElementsAre("token_evt_transfer"));
}

TEST(Definitions, OtherColumnsAreRefusedUnlessBothEventsAreGiven) {
    const abi::Event other = abi::parse_event("Transfer(address indexed from, address indexed to, uint256 indexed id)");
    const Definitions first = with({}, {token({address(1)})});
    EXPECT_THAT([&] { with(first, {token({address(1)}, {other})}); },
                ThrowsMessage<UsageError>(HasSubstr("give the contract another name")));
    const Definitions both = with(first, {token({address(1)}, {other, transfer})});
    EXPECT_THAT(table_names(both), ElementsAre("token_evt_transfer_2", "token_evt_transfer"));
}

TEST(Definitions, AFactoryIsWatchedFromItsDeploymentWhateverTheRunsStart) {
    Contract pool = token({});
    pool.factory = {.addresses = {address(1)}, .event = created};
    const Definitions definitions = with({}, {pool});
    EXPECT_EQ(definitions.first_factory_block(), 7);
    EXPECT_EQ(definitions.selectors_at(99).size(), 1);
    EXPECT_EQ(definitions.selectors_at(100).size(), 2);

    pool.factory->addresses = {address(2)};
    const auto left = subtract(with(definitions, {pool}).selectors_at(100), definitions.selectors_at(100));
    EXPECT_TRUE(std::ranges::contains(left, "token", [](const Selector& one) { return one.emitters.children_of; }));
}

TEST(Children, CountFromTheBlockThatAnnouncesThemEvenBeforeThatLog) {
    Contract pool = token({});
    pool.factory = {.addresses = {address(1)}, .event = created};
    const Definitions definitions = with({}, {pool}, 0);
    const Matcher matcher(definitions);
    const EventLog of_child{.index = 0, .address = address(5), .topic_slots = {transfer.topic()}, .topic_count = 3};
    const EventLog announcement{
        .index = 1, .address = address(1), .topic_slots = {created.topic(), topic(5)}, .topic_count = 2};

    Children children;
    BlockLogs made{.number = 20, .logs = {of_child, announcement}};
    children.learn_from(made, matcher);
    EXPECT_TRUE(matcher.wants(20, made.logs.front()));

    BlockLogs before{.number = 19, .logs = {of_child}};
    children.mark(before);
    EXPECT_FALSE(matcher.wants(19, before.logs.front()));
    children.forget_from(20);
    EXPECT_EQ(children.count("token"), 0);
}

TEST(EventsLoader, ANewContractLeavesTheOldTablesWhole) {
    const Definitions first = with({}, {token({address(1)})});
    Contract other = token({address(2)});
    other.name = "other";
    const EventsLoader loader({first, with(first, {other}, 150)});
    Coverage coverage;
    for (const Stage stage : stages)
        coverage.add({"events", stage, {100, 200}, Status::completed, {.options = {{"contracts", "contracts_1"}}}});
    EXPECT_EQ(loader.derived(loader.info().table("token_evt_transfer"), coverage), RangeSet({100, 200}));
    EXPECT_TRUE(loader.derived(loader.info().table("other_evt_transfer"), coverage).empty());
    EXPECT_THROW(loader.unite({}, {{"contracts", "contracts_3"}}), ContractsChanged);
}

TEST(LogFilter, SendsNoEmptyListAndNoNullAtTheEnd) {
    const LogFilter filter{.events = {topic(1)}, .topics = {{{}, {topic(2)}, {}}}};
    const std::string zeros(62, '0');
    EXPECT_EQ(
        filter.to_params({16, 32}),
        fmt::format(R"([{{"fromBlock":"0x10","toBlock":"0x1f","topics":[["0x{0}01"],null,["0x{0}02"]]}}])", zeros));
}

TEST(LogFilter, ContractsShareACallUnlessTheyAreToBeExact) {
    const std::vector<Selector> selectors{
        {{{address(1)}}, topic(1)}, {{{address(2)}}, topic(2)}, {{{address(3)}}, topic(2)}};
    EXPECT_EQ(filters_for(selectors, Sharing::across_contracts).size(), 1);
    const auto exact = filters_for(selectors, Sharing::exact);
    ASSERT_EQ(exact.size(), 2);
    EXPECT_THAT(exact.back().addresses, ElementsAre(address(2), address(3)));
}

}  // namespace
}  // namespace chainkeep::execution
