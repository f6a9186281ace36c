#include "cli/output/income_output.hpp"
#include "consensus/books/calendar.hpp"
#include "consensus/payments/payment.hpp"
#include "execution/rpc_object.hpp"
#include "support.hpp"

namespace chainkeep::consensus {
namespace {

/// Mainnet's clock. Its genesis was at 12:00:23, so its first midnight falls within slot 3598.
const ChainSpec& mainnet() {
    static const ChainSpec spec(
        Genesis(fmt::format(R"({{"data":{{"genesis_time":"1606824023","genesis_validators_root":"0x{:064}",)"
                            R"("genesis_fork_version":"0x00000000"}}}})",
                            0)),
        R"({"data":{"SECONDS_PER_SLOT":"12","SLOTS_PER_EPOCH":"32","GENESIS_FORK_VERSION":"0x00000000"}})");
    return spec;
}

TEST(Calendar, ASlotIsInTheDayInWhichItStarts) {
    const Calendar calendar(mainnet());
    EXPECT_EQ(calendar.day_of(3598), (Range{0, 3599}));
    EXPECT_EQ(calendar.day_of(3599), (Range{3599, 10'799}));
    EXPECT_EQ(to_date(calendar.midnight_before(3599)), "2020-12-02");
    EXPECT_EQ(calendar.whole_days_in({3599, 17'998}), (Range{3599, 10'799}));
    EXPECT_TRUE(calendar.whole_days_in({3600, 17'998}).empty());
    EXPECT_EQ(calendar.whole_days_in({3600, no_end}), (Range{10'799, no_end}));
    EXPECT_THAT(calendar.days_closing_in({10'798, 17'998}), testing::ElementsAre(Range{3599, 10'799}));
}

TEST(Calendar, ADayNeedsExactlyItsMargins) {
    const Calendar calendar(mainnet());
    const Range day{10'799, 17'999};
    const Range margins{Position{337 - 2} * 32, Position{562 + 2} * 32};
    EXPECT_EQ(calendar.with_margins(day), margins);
    EXPECT_EQ(calendar.days_within(margins), day);
    EXPECT_TRUE(calendar.days_within({margins.begin + 1, margins.end}).empty());
    EXPECT_TRUE(calendar.days_within({margins.begin, margins.end - 1}).empty());
    for (const Position slot : {margins.begin - 1, margins.begin, margins.end - 1, margins.end})
        EXPECT_EQ(calendar.days_reading({slot, slot + 1}).overlaps(day), margins.contains(slot)) << slot;
}

TEST(Amounts, KeepEveryDigit) {
    EXPECT_EQ(cli::exact_decimal(32'000'000'000, wei_a_gwei), "32");
    EXPECT_EQ(cli::exact_decimal(-1, wei_a_gwei), "-0.000000001");
    EXPECT_EQ(cli::exact_decimal(1, 32 * wei_a_gwei), "0.00000000003125");
    EXPECT_EQ(cli::exact_decimal(parse_wei("123456789012345678901234"), wei_a_gwei * wei_a_gwei),
              "123456.789012345678901234");
}

class RealPayment : public testing::Test {
  protected:
    void SetUp() override { SKIP_WITHOUT_CHAIN_DATA(); }

    static Wei wei_of(Json quantity) { return parse_wei(execution::read_quantity(quantity).to_decimal()); }

    /// What the beacon block has of it.
    void load(uint64_t number) {
        const std::string path = fmt::format("execution/mainnet/{}", number);
        const JsonDocument document(test::recorded(path + ".block.json.gz"));
        const Json block = document.root();
        payload_ = {number, block.read("hash", from_hex<32>), block.read("receiptsRoot", from_hex<32>),
                    block.read("miner", from_hex<20>), wei_of(block["baseFeePerGas"])};
        for (const Json& one : block["transactions"].items()) {
            const auto to = one.find("to").transform([](Json text) { return from_hex<20>(text.text()); });
            payload_.transactions.push_back({static_cast<TransactionType>(one.read("type", parse_hex_uint64)),
                                             wei_of(one["gasPrice"]), one.read("from", from_hex<20>), to,
                                             wei_of(one["value"])});
        }
        receipts_ = test::recorded(path + ".receipts.json.gz");
    }

    Payment paid(const std::optional<BuilderBid>& bid = std::nullopt) const {
        return payment_of(payload_, JsonDocument(receipts_).root(), bid);
    }

    static std::string in_eth(const std::optional<Wei>& wei) {
        return fmt::format("{:.6f}", static_cast<double>(wei.value()) / 1e18);
    }

    PayloadFacts payload_;
    std::string receipts_;
};

TEST_F(RealPayment, ABuilderKeepsTheFeesAndEndsItsBlockWithATransfer) {
    for (const auto& [number, fees, payment] :
         {std::tuple(19'433'903, "0.049699", "0.048214"), {18'000'000, "0.030697", "0.030240"}}) {
        load(number);
        const Payment found = paid();
        EXPECT_EQ(in_eth(found.priority_fees), fees);
        EXPECT_EQ(in_eth(found.amount), payment);
        EXPECT_EQ(found.method, "builder_transfer");
        EXPECT_EQ(found.recipient, payload_.transactions.back().to);
    }
}

TEST_F(RealPayment, WithoutStoredSendersTheReceiptTellsWhoSentTheTransfer) {
    load(18'000'000);
    payload_.transactions.back().from.reset();
    EXPECT_EQ(in_eth(paid().amount), "0.030240");
}

TEST_F(RealPayment, WithNoSuchTransferTheProposerHasTheFees) {
    load(18'000'000);
    payload_.fee_recipient = Address{1};
    const Payment found = paid();
    EXPECT_EQ(std::tuple(found.method, found.recipient, in_eth(found.amount)),
              std::tuple("own_block", Address{1}, "0.030697"));
}

TEST_F(RealPayment, ABidPaysItsValueAndWhatThePayloadSendsToItsRecipient) {
    load(18'000'000);
    constexpr Wei one_eth = wei_a_gwei * wei_a_gwei;
    EXPECT_EQ(in_eth(paid(BuilderBid{Address{1}, one_eth}).amount), "1.000000");
    EXPECT_EQ(in_eth(paid(BuilderBid{payload_.transactions.back().to.value(), one_eth}).amount), "1.030240");
    EXPECT_EQ(in_eth(paid(BuilderBid{payload_.fee_recipient, one_eth}).amount), "1.030697");
}

TEST_F(RealPayment, FeesAreUnknownBesideATransactionOfAnUnknownType) {
    load(18'000'000);
    payload_.transactions.front().gas_price.reset();
    EXPECT_FALSE(paid().priority_fees);
}

TEST_F(RealPayment, ReceiptsThatAreNotTheBlocksAreRefused) {
    load(18'000'000);
    const std::string_view gas = R"("cumulativeGasUsed":"0x)";
    receipts_.insert(receipts_.find(gas) + gas.size(), "1");
    EXPECT_REFUSED(paid(), BadData, "do not give the payload's receipts root");
    receipts_ = "[]";
    EXPECT_REFUSED(paid(), BadData, "0 receipts for 94 transactions");
}

}  // namespace
}  // namespace chainkeep::consensus
