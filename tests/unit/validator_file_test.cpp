#include "cli/settings/validator_file.hpp"

#include "codec/text.hpp"
#include "support.hpp"

namespace chainkeep::cli {
namespace {

using testing::Each;
using testing::ElementsAre;

const std::string key(96, 'a');
const std::string address(40, 'b');

ValidatorList read(std::string_view text) {
    ValidatorList list;
    add_validator_file(text, "mine.csv", list);
    return list;
}

std::vector<std::string> rows_of(std::string_view text) {
    std::vector<std::string> rows;
    for (const ValidatorEntry& entry : read(text).entries)
        rows.push_back(fmt::format("{} {} {}", entry.index.value(), entry.label, entry.fee_recipient.has_value()));
    return rows;
}

TEST(ValidatorSheet, GivesTheSameHoweverASpreadsheetSavedIt) {
    for (const std::string& text : {
             "index,label,fee_recipient\n1,home,0x" + address + "\n7,\"a,b;c\",\n",
             "Our validators\r\n\r\nIndex;Label;Fee Recipient\r\n1;home;0X" + to_upper(address) +
                 "\r\n;;\r\n7;\"a,b;c\";",
             "sep=;\n\"FEE_RECIPIENT\";\"note\";\"Validator Index\";\"LABEL\"\n" + address +
                 ";x;1.0; home \n;;7;\"a,b;c\"",
             "Index\t\t\r#\tindex\tlabel\tfeeRecipient\r1\t1\thome\t0x" + address + "\r2\t7\ta,b;c\r",
         })
        EXPECT_THAT(rows_of(text), ElementsAre("1 home true", "7 a,b;c false")) << text;
}

TEST(ValidatorSheet, KeepsALabelAsText) {
    EXPECT_THAT(
        rows_of("index,label\n1,\"say \"\"hi\"\"\"\n2,=1+1\n3,\"two\r\nlines\"\n4,5\" disk\n5,#1"),
        ElementsAre("1 say \"hi\" false", "2 =1+1 false", "3 two lines false", "4 5\" disk false", "5 #1 false"));
}

TEST(ValidatorSheet, NamesValidatorsByKeyOrByWithdrawalAddress) {
    const ValidatorList list =
        read("pubkey,withdrawal_address\n" + key + ",0x" + std::string(40, 'c') + "\n,0x" + address);
    EXPECT_THAT(list.pubkeys, ElementsAre(Each(0xaa)));
    EXPECT_THAT(list.addresses, ElementsAre(Each(0xbb)));
}

TEST(ValidatorSheet, NamesTheLineAndTheCauseOfWhatItRefuses) {
    for (const auto& [text, cause] : std::map<std::string, std::string>{
             {"index;label\n\n1.041;a", "'1.041' on line 3 of mine.csv is not an index"},
             {"index,label\n1,041,a", "line 2 of mine.csv has more cells than the header"},
             {"index\n1,041", "line 2 of mine.csv has more cells than the header"},
             {"pubkey\n1.23E+95", "keep that column as text"},
             {"index,label\n1,Z\xFCrich", "save the file as CSV UTF-8"},
             {"index,label\n1,\"home\n2,office", "a quote on line 2 of mine.csv is never closed"},
             {"index,label\n,home", "line 2 of mine.csv has no index and no key"},
             {"index,fee_recipient\n1,0xabc", "is not an address of 40 hex digits"},
             {"index,Validator Index\n1,2", "the columns 'index' and 'Validator Index', which mean the same"},
             {"id,label\n1,home", "'id' on line 1 of mine.csv is no validator index"},
         })
        EXPECT_REFUSED(read(text), UsageError, cause) << text;
}

TEST(ValidatorFile, IsAListIfOnlyACommentLooksLikeAHeader) {
    const ValidatorList list = read("# index\n[\"3\", \"4\"]\n0x" + address);
    EXPECT_THAT(list.indexes.ranges(), ElementsAre(Range{3, 5}));
    EXPECT_THAT(list.addresses, ElementsAre(Each(0xbb)));
}

TEST(DepositData, GivesItsKeys) {
    EXPECT_THAT(read(R"([ {"pubkey": ")" + key + R"(", "amount": 32000000000}])").pubkeys, ElementsAre(Each(0xaa)));
    EXPECT_REFUSED(read(R"([{"amount": 1}])"), UsageError, "mine.csv is not deposit data");
    EXPECT_REFUSED(read(R"([{"pubkey": ")" + key), UsageError, "not valid JSON");
}

}  // namespace
}  // namespace chainkeep::cli
