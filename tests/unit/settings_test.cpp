#include <fstream>

#include "cli/output/progress_display.hpp"
#include "cli/settings/dotenv.hpp"
#include "cli/settings/text_file.hpp"
#include "cli/settings/validator_list.hpp"
#include "cli/settings/values.hpp"
#include "net/url.hpp"
#include "support.hpp"

namespace chainkeep::cli {
namespace {

using Settings = std::map<std::string, std::string>;

TEST(Dotenv, IsReadAsPeopleWriteIt) {
    const Settings expected{{"A", "1"}, {"B", "two words"}};
    for (const char* text :
         {"A=1\nB=two words", "A=1\r\nB=two words\r\n", "A=1\rB=two words\r",
          "# note\n\n  export a = 1 # note\nb='two words' # note\n", "A=0\nA=\"1\"\nB=\ttwo words  "}) {
        EXPECT_EQ(parse_dotenv(text), expected) << text;
    }
}

TEST(Dotenv, KeepsWhatAPasswordMayHold) {
    EXPECT_EQ(parse_dotenv(R"(A=p#ss=$x
B="a #b \"c\" \\ \d"
C='\'
D=
E= # note)"),
              (Settings{{"A", "p#ss=$x"}, {"B", R"(a #b "c" \ \d)"}, {"C", "\\"}, {"D", ""}, {"E", ""}}));
}

TEST(Dotenv, ExpandsVariablesAndEarlierLines) {
    const auto url_of = [](const std::string& line) {
        const auto environment = [](const std::string& name) { return std::string(name == "HOST" ? "node" : ""); };
        return parse_dotenv("HOST=overridden\nkey=k3y\nURL=" + line, environment).at("URL");
    };
    EXPECT_EQ(url_of("https://${HOST}/v3/${key}"), "https://node/v3/k3y");
    EXPECT_EQ(url_of(R"("${PORT:-85${NONE-45}} ${KEY:+set}${NONE:+set}")"), "8545 set");
    EXPECT_EQ(url_of("'${KEY}'"), "${KEY}");
    EXPECT_EQ(url_of("$KEY$$ $${KEY}"), "$KEY$$ ${KEY}");
    EXPECT_REFUSED(url_of("${KEY"), UsageError, "line 3 of .env has a ${ that never closes");
    EXPECT_REFUSED(url_of("${a b}"), UsageError, "line 3 of .env has a ${...} that is not");
    EXPECT_REFUSED(url_of("${TOKEN:?}"), UsageError, "needs TOKEN, which is not set");

    std::string doubling = "A=x\n";
    for (int line = 0; line < 64; ++line) doubling += "A=${A}${A}\n";
    EXPECT_REFUSED(parse_dotenv(doubling), UsageError, "expands to over 1 MB");
}

TEST(Dotenv, NamesTheLineThatItCannotRead) {
    EXPECT_REFUSED(parse_dotenv("A=1\nsecret\n"), UsageError, "line 2 of .env is not NAME=value");
    EXPECT_REFUSED(parse_dotenv("A=1\n\nB=\"open\n"), UsageError, "line 3 of .env opens a quote");
    EXPECT_REFUSED(parse_dotenv("A='1' 2"), UsageError, "text after its closing quote");
}

TEST(TextFile, LosesItsByteOrderMarkAndIsRefusedInUtf16) {
    const test::ScratchFolder folder;
    const std::string path = folder.path() + "/file";
    EXPECT_REFUSED(read_text_file(path), UsageError, "No such file");
    std::ofstream(path) << "\uFEFFA=1";
    EXPECT_EQ(read_text_file(path), "A=1");
    std::ofstream(path) << test::bytes_of("fffe 4100");
    EXPECT_REFUSED(read_text_file(path), UsageError, "UTF-16");
}

TEST(Validators, AreReadAsPeopleListThem) {
    const std::string key(96, 'a');
    for (const std::string& text : {"1,2,3,7,0x" + key, "# ours\r\n\r\n7\r\n1-3 # three\r\n0X" + std::string(96, 'A'),
                                    "[\"1\", \"2\"];3\t7\r'" + key + "',\n"}) {
        ValidatorList list;
        list.add(text, "list");
        EXPECT_THAT(list.indexes.ranges(), testing::ElementsAre(Range{1, 4}, Range{7, 8})) << text;
        EXPECT_THAT(list.pubkeys, testing::ElementsAre(testing::Each(0xaa))) << text;
    }
    EXPECT_REFUSED(ValidatorList().add("0-9999999 10000000", "list"), UsageError, "list names more than 10000000");
    EXPECT_REFUSED(ValidatorList().add("1\nindex", "list"), UsageError,
                   "'index' on line 2 of list is no validator index");
    for (const char* text : {"0xabcd", "5-1", "1.5", "-1"})
        EXPECT_REFUSED(ValidatorList().add(text, ""), UsageError, "is no validator index");
    EXPECT_REFUSED(ValidatorList().add_argument("# nobody"), UsageError, "names no validator");
}

TEST(Counts, AreReadAsPeopleTypeThem) {
    for (const char* text : {"20000000", "20_000_000", "20M", "20m", "20000k", " 020000000 "})
        EXPECT_EQ(parse_count(text), 20'000'000);
    EXPECT_EQ(parse_count("12.5M"), 12'500'000);
    for (const char* text : {"", "M", "-1", "1.5", "1.2345k", "1e6", "0x10", "1,000", "99999999999999999999"}) {
        EXPECT_REFUSED(parse_count(text), UsageError, "is not a whole number");
    }
}

TEST(Times, AreUtcUnlessTheySayOtherwise) {
    // Dencun's activation, as its meta EIP gives it.
    for (const char* text : {"2024-03-13T13:55:35Z", "2024-03-13 13:55:35", "2024-03-13t13:55:35z",
                             "2024-03-13 13:55:35 UTC", "2024-03-13T15:25:35+01:30"}) {
        EXPECT_EQ(parse_time(text).unix_seconds, 1'710'338'135) << text;
    }
    EXPECT_EQ(parse_time("1970-01-02").unix_seconds, 86'400);
    EXPECT_EQ(parse_time("1970-01-01T00:01").unix_seconds, 60);
    for (const char* text :
         {"", "13-03-24", "03/13/2024", "2024-02-30", "2024-03-13T25:00", "2024-03-13 noon", "1710338135"}) {
        EXPECT_REFUSED(parse_time(text), UsageError, "is not a date or time");
    }
}

TEST(Progress, TellsTheRateAndTheTimeLeft) {
    EXPECT_EQ(progress_line(0, 500, "slots", 1), "0/500 slots");
    EXPECT_EQ(progress_line(100, 1000, "slots", 10), "100/1000 slots, 10/s, 1m30s left");
    EXPECT_EQ(progress_line(100, 100'000, "slots", 10), "100/100000 slots, 10/s, 2h46m left");
}

TEST(Values, ASizeIsReadAsDockerAndKubernetesWriteIt) {
    for (const char* text : {"1536M", "1536mb", "1.5G", "1.5Gi", " 1.5 GiB ", "1610612736"})
        EXPECT_EQ(parse_size(text), 1'610'612'736U) << text;
    for (const char* text : {"", "G", "-1G", "2X", "1,5G", "nan", "1e30", "99999999T"})
        EXPECT_REFUSED(parse_size(text), UsageError, "is not a size") << text;
}

TEST(Values, AnAddressWithoutAHostIsOnLoopback) {
    const auto read = [](std::string_view text) {
        const api::ListenAddress address = parse_listen_address(text);
        return fmt::format("{} {} {}", address.host, address.port, is_loopback(address.host));
    };
    EXPECT_EQ(read("8080"), "127.0.0.1 8080 true");
    EXPECT_EQ(read(":80"), "127.0.0.1 80 true");
    EXPECT_EQ(read("[::1]:1"), "::1 1 true");
    EXPECT_EQ(read("0.0.0.0:80"), "0.0.0.0 80 false");
    EXPECT_EQ(read("127.example.org:80"), "127.example.org 80 false");
    for (const char* text : {"localhost", "localhost:65536", "http://localhost:80", ""})
        EXPECT_REFUSED(parse_listen_address(text), UsageError, "is not HOST:PORT") << text;
}

}  // namespace
}  // namespace chainkeep::cli
