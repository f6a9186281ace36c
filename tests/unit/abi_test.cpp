#include "execution/abi/abi.hpp"

#include "codec/hex.hpp"
#include "codec/json.hpp"
#include "support.hpp"

namespace chainkeep::execution::abi {
namespace {

using testing::ElementsAre;

std::vector<std::string> texts_of(const std::vector<Event>& events) {
    std::vector<std::string> texts;
    texts.reserve(events.size());
    for (const Event& event : events) texts.push_back(event.text());
    return texts;
}

std::string repeated(const std::string& text, size_t count) {
    std::string all;
    while (count-- > 0) all += text;
    return all;
}

TEST(AbiSignature, IsReadAsPeopleWriteIt) {
    for (const auto& [written, text] : std::map<std::string, std::string>{
             {" event  E ( address payable indexed a ,uint b,\n\tint,byte [ 2 ] [] c ) ; ",
              "E(address indexed a, uint256 b, int256, bytes1[2][] c)"},
             {"E(tuple(bool a,(string,bytes)b)[3]indexed c)", "E((bool a, (string, bytes) b)[3] indexed c)"},
             {"event(bool event, bool tuple, bool anonymous, bool $_1)",
              "event(bool event, bool tuple, bool anonymous, bool $_1)"},
             {"E(function f, ufixed g)", "E(function f, ufixed128x18 g)"},
             {"event E()", "E()"}}) {
        EXPECT_EQ(parse_event(written).text(), text);
        EXPECT_EQ(parse_event(text), parse_event(written));
    }
}

// The hashes are viem's.
TEST(AbiSignature, IsHashedInItsCanonicalForm) {
    EXPECT_EQ(to_hex(parse_event("E(tuple(address a, bytes b)[] indexed c, uint[2][], function, fixed)").topic()),
              "0xf34df6f87a3bcfd3bfa0497929fe4f005a2933ea9024e771fc58c880b6e1637d");
    const auto topics_of = [](std::string_view name) {
        std::vector<std::string> starts;
        const Abi abi = *built_in_abi(name);
        starts.reserve(abi.events.size());
        for (const Event& event : abi.events) starts.push_back(to_hex(event.topic()).substr(2, 8));
        return starts;
    };
    EXPECT_THAT(topics_of("erc20"), ElementsAre("ddf252ad", "8c5be1e5"));
    EXPECT_THAT(topics_of("ERC721"), ElementsAre("ddf252ad", "8c5be1e5", "17307eab"));
    EXPECT_THAT(topics_of("erc1155"), ElementsAre("c3d58168", "4a39dc06", "17307eab", "6bb7ff70"));
}

TEST(AbiSignature, IsRefusedWithTheCause) {
    for (const auto& [signature, cause] : std::map<std::string, std::string>{
             {"", "expected the event's name"},
             {"E", "expected ( at the end"},
             {"E(bool", "expected a comma or )"},
             {"E(bool,)", "expected a type at ')'"},
             {"E(bool a indexed)", "at 'indexed)'"},
             {"E() x", "nothing more"},
             {"E(uint7)", "'uint7' is no ABI type"},
             {"E(uint08)", "no ABI type"},
             {"E(bytes33)", "no ABI type"},
             {"E(IERC20 token)", "a contract as address"},
             {"E(bool[0])", "a length above 0"},
             {"E(()[])", "no members"},
             {"E((bool indexed a))", "cannot be indexed"},
             {"E(bool) anonymous;", "is anonymous"},
             {"E(" + repeated("bool indexed,", 4) + "bool)", "4 parameters are indexed"},
             {"E(bool[18446744073709551615][4294967296])", "over 1 MB"},
             {"E(bool[20000], bool[20000])", "over 1 MB"},
             {"E" + repeated("(", 100'000), "nested over 16"},
             {"E(bool" + repeated("[]", 100'000), "nested over 16"},
             {"E(" + repeated("(", 9) + "bool" + repeated(")[]", 9) + ")", "nested over 16"},
             {"E(" + repeated("uint,", 100) + "bool)", "needs 201 columns"},
             {"E((" + repeated("bool,", 1000) + "bool)[])", "over 1000 parameters"}}) {
        EXPECT_REFUSED(parse_event(signature), UsageError, cause);
    }
}

const std::string entries = R"([{"type":"function","name":"f","inputs":[{"type":"Odd"}]}, {"name":"untyped"},
    {"type":"event","name":"Note","anonymous":true,"inputs":[]},
    {"type":"event","name":"Sold","anonymous":false,"inputs":[{"name":"by","type":"address","indexed":true},
     {"name":"items","type":"tuple[]","components":[{"name":"id","type":"uint256"},{"name":"","type":"bool"}]}]}])";

TEST(Abi, IsReadInEachFormThatPeopleHave) {
    const std::string sold = "Sold(address indexed by, (uint256 id, bool)[] items)";
    for (const std::string& text :
         {entries, json_string(entries), R"({"abi":)" + entries + R"(,"bytecode":{"object":"0x"}})",
          R"({"output":{"abi":)" + entries + "}}",
          R"({"status":"1","message":"OK","result":)" + json_string(entries) + "}",
          R"({"status":"1","result":[{"SourceCode":"","Proxy":"0","ABI":)" + json_string(entries) + "}]}",
          R"json(["function f() view returns (uint)", "event Note() anonymous", "event )json" + sold + "\"]",
          fmt::format("# ours\r\nerror No(uint a);\r\n\r\nevent Note() anonymous; event {0}; // (\r\n{0}", sold),
          std::string("/* a\nb */ function f(\n) external;\nevent Sold(\n address indexed by, // who\n"
                      " (uint id, bool)[] items\n);\nevent Note() anonymous")}) {
        const Abi abi = read_abi(text);
        EXPECT_THAT(texts_of(abi.events), ElementsAre(sold)) << text;
        EXPECT_THAT(abi.anonymous, ElementsAre("Note")) << text;
    }
}

TEST(Abi, IsRefusedWithTheCause) {
    const auto with_input = [](const std::string& input) {
        return R"([{"type":"event","name":"E","inputs":[)" + input + "]}]";
    };
    for (const auto& [text, cause] : std::map<std::string, std::string>{
             {R"({"status":"0","message":"NOTOK","result":"Invalid API Key"})",
              "Etherscan, and no ABI: Invalid API Key"},
             {R"({"status":"1","result":[{"ABI":"Contract source code not verified"}]})", "no ABI: Contract source"},
             {R"({"status":"0","message":"No data found","result":null})", "no ABI: No data found"},
             {R"({"name":"package"})", "this JSON is no ABI"},
             {"[{},]", "a stray comma"},
             {"// ours\n[]", "line 2: JSON cannot follow a comment"},
             {"[1]", "[0]: expected an object"},
             {"<!doctype html>", "a web page"},
             {"A()\n\nB(uint9)", "line 3: in the event 'B(uint9)'"},
             {"function f(\nA()", "line 1: a bracket never closes"},
             {with_input(R"({"name":"a\"; DROP","type":"bool"})"), "only letters, digits, _ and $"},
             {with_input(R"({"name":"indexed","type":"bool"})"), "is a keyword"},
             {with_input(R"({"name":"a","type":"tuple"})"), "in the event 'E': a tuple has no members"},
             {with_input(R"({"name":"a"})"), "expected a type"}}) {
        EXPECT_REFUSED(read_abi(text), UsageError, cause);
    }
}

TEST(Abi, SelectsEventsByNameOrSignature) {
    const Abi abi = read_abi("A(bool a)\nB(bool indexed b)\nB(uint8 b)\nC() anonymous");
    EXPECT_EQ(abi.select({}), abi.events);
    EXPECT_EQ(abi.select({"B", "A"}), abi.events);
    EXPECT_THAT(texts_of(abi.select({"D(bool d)", "B(bool)"})), ElementsAre("B(bool indexed b)", "D(bool d)"));
    EXPECT_REFUSED(abi.select({"C"}), UsageError, "C is anonymous");
    EXPECT_REFUSED(abi.select({"D"}), UsageError, "no event 'D'; it has A, B");
    EXPECT_REFUSED(abi.select({"a"}), UsageError, "but it has A");
    EXPECT_REFUSED(abi.select({"A", "A(bool other)"}), UsageError, "chosen twice");
    EXPECT_REFUSED(Abi().select({"Transfer"}), UsageError, "add an ABI");
    EXPECT_REFUSED(read_abi("[]").select({}), UsageError, "no event that can be indexed");
}

}  // namespace
}  // namespace chainkeep::execution::abi
