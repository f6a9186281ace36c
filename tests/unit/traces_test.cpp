#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "checks.hpp"
#include "codec/hex.hpp"
#include "execution/traces/loader.hpp"

namespace chainkeep::execution {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string account(int number) {
    return fmt::format("0x{:040x}", 0x1000 + number);
}

/// A frame of `callTracer`, from one numbered account to another.
std::string frame(std::string_view type, int from, int to, int value = 0, std::string_view more = "") {
    return fmt::format(R"({{"type":"{}","from":"{}","to":"{}","value":"{:#x}","gas":"0x10","gasUsed":"0x1"{}}})", type,
                       account(from), account(to), value, more);
}

std::string calling(const std::vector<std::string>& frames) {
    return fmt::format(R"(,"calls":[{}])", fmt::join(frames, ","));
}

/// A block with one transaction, from account 0 to account 1.
class Traces : public testing::Test {
  protected:
    /// The values of some columns of a table, as a line for each row.
    std::vector<std::string> rows_of(const std::string& top, std::string_view table,
                                     const std::vector<std::string>& columns) const {
        std::vector<std::string> lines;
        Batch batch([&](const Rows& rows) {
            for (size_t row = 0; rows.table->name == table && row < rows.count; ++row) {
                std::string& line = lines.emplace_back();
                for (const std::string& name : columns)
                    line.append(line.empty() ? "" : " ").append(rows.columns[rows.table->index_of(name)].text(row));
            }
        });
        const auto parser = trace_parser(chain, block, {.derived = true}, batch);
        parser->feed(fmt::format(R"({{"result":[{{"result":{}}}]}})", top));
        parser->finish();
        batch.flush();
        return lines;
    }

    Chain chain{1337};
    TracedBlock block{
        .transactions = {
            {.from = from_hex<20>(account(0)), .to = from_hex<20>(account(1)), .gas = 21'016, .status = 1}}};
};

TEST_F(Traces, NestAsDeepAsTheProtocolAllowsAndNoDeeper) {
    const auto nested = [](int depth) {
        std::string inner;
        for (int level = 0; level < depth; ++level) inner = calling({frame("CALL", 1, 1, 0, inner)});
        return frame("CALL", 0, 1, 0, inner);
    };
    EXPECT_EQ(rows_of(nested(1024), "traces", {"trace_type"}).size(), 1025);
    EXPECT_THAT([&] { rows_of(nested(1026), "traces", {}); },
                ThrowsMessage<BadData>(HasSubstr("nested over 1025 deep")));
}

TEST_F(Traces, EtherThatADestroyedContractHoldsIsBurntByTheRuleOfItsFork) {
    const std::string top =
        frame("CALL", 0, 1, 0,
              calling({frame("CALL", 1, 2, 0, calling({frame("SELFDESTRUCT", 2, 2, 5)})),
                       frame("CREATE", 1, 3, 0, calling({frame("SELFDESTRUCT", 3, 1)})), frame("CALL", 1, 3, 7)}));
    const auto transfers = [&](Destruction rule) {
        block.destruction = rule;
        return rows_of(top, "native_transfers", {"transfer_type", "value"});
    };
    EXPECT_THAT(transfers(Destruction::any), ElementsAre("burn 5", "call 7", "burn 7"));
    EXPECT_THAT(transfers(Destruction::of_new_contracts), ElementsAre("call 7", "burn 7"));
    EXPECT_THAT(transfers(Destruction::keeps_balance), ElementsAre("call 7"));
}

TEST_F(Traces, ASelfDestructThatRevmLeavesBlankOrStaleMovesNothing) {
    block.destruction = Destruction::of_new_contracts;
    const std::string blank = fmt::format(R"({{"type":"SELFDESTRUCT","from":"0x{:040x}"}})", 0);
    for (const std::string& selfdestruct : {blank, frame("SELFDESTRUCT", 0, 1, 5)})
        EXPECT_THAT(rows_of(frame("CALL", 0, 1, 5, calling({selfdestruct})), "native_transfers", {"transfer_type"}),
                    ElementsAre("call"));
}

TEST_F(Traces, AnOpcodeFromALaterForkIsInvalidWhateverItsName) {
    const std::string top =
        frame("CALL", 0, 1, 0, calling({frame("CALL", 1, 2, 0, R"(,"error":"invalid opcode: REVERT")")}));
    EXPECT_THAT(rows_of(top, "traces", {"error"}), ElementsAre("", "invalid opcode"));
}

TEST_F(Traces, AFrontierCreationThatCannotPayForItsCodeStillTakesEffect) {
    chain = {1};
    const auto top =
        frame("CALL", 0, 1, 0,
              calling({frame("CREATE", 1, 2, 5, R"(,"error":"contract creation code storage out of gas")")}));
    EXPECT_THAT(rows_of(top, "contracts", {"contract_address", "code"}), ElementsAre(account(2) + " 0x"));
    block.subject.number = 1'150'000;
    EXPECT_THAT(rows_of(top, "contracts", {"contract_address"}), ElementsAre());
}

TEST_F(Traces, AFrameMustComeFromItsCaller) {
    EXPECT_THAT([&] { rows_of(frame("CALL", 0, 1, 0, calling({frame("CALL", 2, 3, 5)})), "traces", {}); },
                ThrowsMessage<BadData>(HasSubstr("not from the account that its caller runs as")));
}

TEST_F(Traces, ANewContractCreatesOnlyAtItsOwnAddresses) {
    const std::string top =
        frame("CALL", 0, 1, 0, calling({frame("CREATE", 1, 2, 0, calling({frame("CREATE", 2, 3)}))}));
    EXPECT_THAT([&] { rows_of(top, "traces", {}); }, ThrowsMessage<BadData>(HasSubstr("could create")));
}

TEST_F(Traces, LogsMustComeInTheReceiptsOrder) {
    const auto log = [](int by, int position) {
        return fmt::format(R"(,"logs":[{{"address":"{}","topics":[],"data":"0x","position":{}}}])", account(by),
                           position);
    };
    for (const int by : {2, 1}) {
        const Address address = from_hex<20>(account(by));
        block.transactions.front().logs.push_back({address, digest_of_log(address, {}, {})});
    }
    const auto top = [&](int position) {
        return frame("CALL", 0, 1, 0, calling({frame("CALL", 1, 2, 0, log(2, 0))}) + log(1, position));
    };
    EXPECT_EQ(rows_of(top(1), "traces", {}).size(), 2);
    EXPECT_THAT([&] { rows_of(top(0), "traces", {}); }, ThrowsMessage<BadData>(HasSubstr("are not the receipt's")));
}

TEST_F(Traces, AFailedDepositTakesItsTopFrameFromTheTransaction) {
    chain = {10};
    block.transactions.front().type = 0x7e;
    block.transactions.front().status = 0;
    const std::string stop =
        fmt::format(R"({{"type":"STOP","from":"0x{:040x}","error":"failed deposit transaction"}})", 0);
    EXPECT_THAT(rows_of(stop, "traces", {"from_address", "to_address"}), ElementsAre(account(0) + " " + account(1)));
}

TEST_F(Traces, OnlyPolygonsStateSyncMayLackATree) {
    block.transactions.push_back({.from = Address(), .to = Address()});
    chain = {137};
    EXPECT_EQ(rows_of(frame("CALL", 0, 1), "traces", {}).size(), 1);
    chain = {1};
    EXPECT_THAT([&] { rows_of(frame("CALL", 0, 1), "traces", {}); },
                ThrowsMessage<BadData>(HasSubstr("no tree for transaction 1")));
}

TEST(JsonTokenizer, GivesTheSameTokensHoweverTheTextIsCut) {
    for (const std::string_view text :
         {R"({"a\"\\":["\\","\u00e9\\\"",-1.5e3,0,true,null,{}],"é":[]})", "[1,]", R"({"a" 1})", R"(["\x"])", "[01]",
          "[1]]", "[nul]", "7", "\xEF\xBB\xBF[1]", "\xEF\xBB[1]"})
        EXPECT_FALSE(fuzz::check_traces(text)) << text;
}

}  // namespace
}  // namespace chainkeep::execution
