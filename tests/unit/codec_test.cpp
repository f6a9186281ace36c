#include <limits>
#include <numeric>
#include <random>

#include "codec/hash.hpp"
#include "codec/hex.hpp"
#include "codec/json.hpp"
#include "codec/rlp.hpp"
#include "codec/text.hpp"
#include "codec/transaction.hpp"
#include "support.hpp"

namespace chainkeep {
namespace {

using test::bytes_of;

TEST(Hex, WritesAndReadsEveryByteAtEveryLength) {
    std::vector<uint8_t> bytes;
    std::string expected = "0x";
    for (int byte = 0; byte < 256; ++byte) {
        bytes.push_back(static_cast<uint8_t>(byte));
        expected += fmt::format("{:02x}", byte);
        Arena arena;
        ASSERT_EQ(to_hex(bytes), expected);
        ASSERT_EQ(as_text(read_hex(expected, arena)), as_text(bytes));
        ASSERT_EQ(as_text(read_hex("0x" + to_upper(expected.substr(2)), arena)), as_text(bytes));
    }
}

TEST(Hex, RefusesEveryOtherCharacterWhereverItStands) {
    for (int code = 0; code < 256; ++code) {
        if (std::isxdigit(code) != 0) continue;
        for (const size_t at : {2, 3, 100, 201}) {
            std::string text = "0x" + std::string(200, '0');
            text[at] = static_cast<char>(code);
            EXPECT_REFUSED(from_hex<100>(text), BadData, "no digit");
        }
    }
    EXPECT_REFUSED(from_hex<1>("ab"), BadData, "does not start with 0x");
    EXPECT_REFUSED(from_hex<1>("0xabc"), BadData, "odd number");
    EXPECT_REFUSED(from_hex<1>("0xabcd"), BadData, "expected 1 bytes, got 2");
}

TEST(Numbers, Reach64And256BitsAndNoFurther) {
    EXPECT_EQ(parse_uint64("18446744073709551615"), std::numeric_limits<uint64_t>::max());
    for (const char* bad : {"18446744073709551616", "", "-1", "1 ", "0x1", "1.0"})
        EXPECT_REFUSED(parse_uint64(bad), BadData, "64 bits");

    const std::string largest = "115792089237316195423570985008687907853269984665640564039457584007913129639935";
    EXPECT_EQ(to_hex(Uint256::from_decimal(largest).big_endian), "0x" + std::string(64, 'f'));
    EXPECT_EQ(Uint256::from_big_endian(as_bytes(std::string(32, '\xff'))).to_decimal(), largest);
    EXPECT_EQ(Uint256::from_decimal("010").to_decimal(), "10");
    EXPECT_EQ(Uint256::from_decimal("18446744073709551616").to_double(), 0x1p64);
    EXPECT_REFUSED(Uint256::from_decimal(largest.substr(0, 77) + "6"), BadData, "256 bits");

    const Uint256 one = Uint256::from_decimal("1");
    EXPECT_EQ(Uint256::from_decimal("18446744073709551615").saturating_add(one).to_decimal(), "18446744073709551616");
    EXPECT_EQ(Uint256::from_decimal(largest).saturating_add(one).to_decimal(), largest);
}

TEST(Hashes, MatchThePublishedVectors) {
    EXPECT_EQ(to_hex(sha256(as_bytes("abc"))), "0xba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    EXPECT_EQ(to_hex(keccak256(ByteView())), "0xc5d2460186f7233c927e7db2dcc703c0e500b653ca82273b7bfad8045d85a470");
}

TEST(Hashes, ManyAtOnceEqualOpenSslOneByOne) {
    std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
    std::vector<uint8_t> noise(5000);
    for (uint8_t& byte : noise) byte = static_cast<uint8_t>(random());

    std::vector<ByteView> messages{noise};
    for (size_t size = 0; size < 700; ++size) messages.push_back(ByteView(noise).subspan(size, size));
    const std::vector<Hash> digests = keccak256_each(messages);
    for (size_t i = 0; i < messages.size(); ++i) ASSERT_EQ(digests[i], keccak256(messages[i])) << messages[i].size();

    for (uint32_t count = 1; count < 40; ++count) {
        std::vector<Hash> nodes = digests;
        std::vector<HashPair> pairs;
        pairs.reserve(count);
        for (uint32_t i = 0; i < count; ++i) pairs.push_back({2 * i, 2 * i + 1, 100 + i});
        sha256_pairs(pairs, nodes);
        for (const HashPair& pair : pairs) {
            ASSERT_EQ(nodes[pair.parent], sha256({reinterpret_cast<const uint8_t*>(&digests[pair.left]), 64})) << count;
        }
    }
}

TEST(Text, FromTheChainIsMadeValid) {
    using namespace std::string_view_literals;
    EXPECT_EQ(readable_text(as_bytes("a\0b\0\0"sv)), "ab");
    EXPECT_EQ(readable_text(as_bytes("🦏 \xF0\x9F\xA6")), "🦏 \uFFFD");
    EXPECT_EQ(readable_text(as_bytes("\xC0\x80")), "\uFFFD\uFFFD");
    EXPECT_EQ(excerpt(" two\nlines\x1b[2J "), "two lines [2J");
    EXPECT_EQ(excerpt(std::string(300, 'x')), std::string(200, 'x') + "...");
    EXPECT_EQ(json_string("a\"b\\\n"), R"("a\"b\\\n")");
}

TEST(Json, NamesWhatIsMissingOrMistyped) {
    const JsonDocument document(R"({"a": true, "b": null})");
    EXPECT_FALSE(document.root().find("b"));
    EXPECT_REFUSED(document.root()["c"], BadData, "c: missing");
    EXPECT_REFUSED(document.root().read("a", parse_uint64), BadData, "a: expected a string");
    EXPECT_REFUSED(JsonDocument("{\"a\": 1} x"), BadData, "not valid JSON");
    EXPECT_REFUSED(JsonDocument(""), BadData, "not valid JSON");
}

TEST(Rlp, WritesTheExamplesOfTheSpec) {
    std::string out;
    rlp::append_bytes(out, as_bytes("dog"));
    for (const uint64_t number : {0, 15, 1024}) rlp::append_uint(out, number);
    EXPECT_EQ(out, bytes_of("83646f67 80 0f 820400"));
    EXPECT_EQ(rlp::list_header(55), bytes_of("f7"));
    EXPECT_EQ(rlp::list_header(56), bytes_of("f838"));
}

TEST(Rlp, RefusesAllButTheShortestWholeForm) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"", "ends early"},
        {"8301", "ends early"},
        {"bfffffffffffffffff", "ends early"},
        {"8105", "shortest form"},
        {"b80100", "shortest form"},
        {"820001", "leading zero"},
        {"c0", "expected an RLP string"},
        {"89010000000000000000", "does not fit 64 bits"},
    };
    for (const auto& [digits, cause] : cases)
        EXPECT_REFUSED(rlp::Reader(as_bytes(bytes_of(digits))).uint64(), BadData, cause);
}

// The worked example of EIP-155, signed with the key 0x4646...46.
constexpr std::string_view eip155_example =
    "f86c098504a817c800825208943535353535353535353535353535353535353535880de0b6b3a76400008025"
    "a028ef61340bd939bc2195fe537567866003e1a15d3c71ff63e1590620aa636276"
    "a067cbe9d8997f761aecb703304b3800ccf555c9f3dc64214b297fb1966a3b6d83";

TEST(Transaction, DecodesTheExampleOfEip155) {
    const std::string encoded = bytes_of(eip155_example);
    const Transaction tx = decode_transaction(as_bytes(encoded));
    EXPECT_EQ(tx.chain_id, 1);
    EXPECT_EQ(tx.nonce, 9);
    EXPECT_EQ(tx.gas, 21000);
    EXPECT_EQ(tx.value.to_decimal(), "1000000000000000000");
    EXPECT_EQ(tx.effective_gas_price({}).to_decimal(), "20000000000");
    EXPECT_EQ(to_hex(*recover_senders(std::array{&tx}).front()), "0x9d8a62f656a8d1615c1294fd71e9cfb3e4855a4f");
}

TEST(Transaction, RefusesLeftoversAndUnknownTypesAndHasNoSenderWithoutASignature) {
    EXPECT_REFUSED(decode_transaction(as_bytes(bytes_of(eip155_example) + "x")), BadData, "1 bytes left over");
    EXPECT_REFUSED(decode_transaction(as_bytes(bytes_of("7dc0"))), BadData, "type 0x7d is unknown");
    EXPECT_REFUSED(decode_transaction({}), BadData, "empty");
    const std::string bytes = bytes_of("c9 80 80 80 80 80 80 1b 80 80");
    const Transaction no_signature = decode_transaction(as_bytes(bytes));
    EXPECT_FALSE(recover_senders(std::array{&no_signature}).front());
}

TEST(Json, AContainerKnowsItsSourceAndEscapesAreRead) {
    const JsonDocument document(R"( {"a\u0062" : [ 1 , {"c":"\"\n"} ] , "d":{ } , "e" : "x" } )");
    EXPECT_EQ(document.root()["ab"].source(), R"([ 1 , {"c":"\"\n"} ])");
    EXPECT_EQ(document.root()["ab"].compact(), R"([1,{"c":"\"\n"}])");
    EXPECT_EQ(document.root()["ab"].items()[1]["c"].text(), "\"\n");
    EXPECT_EQ(document.root()["d"].source(), "{ }");
    EXPECT_EQ(document.root()["e"].text(), "x");
}

TEST(Json, EveryValueIsCheckedThoughNoneIsAskedFor) {
    for (const std::string_view text : {R"({"a":"b":1})", R"(["\x"])", "[1 2]", "[01]", "[nul]", "[truex]", "[1,]",
                                        "{}{}", "[[]", R"({"a":[}})", "nullx", "1 1"})
        EXPECT_REFUSED(JsonDocument{text}, BadData, "not valid JSON");
    EXPECT_REFUSED(JsonDocument(std::string(129, '[') + std::string(129, ']')), BadData, "nested over 128 deep");
}

TEST(Uint256, ConvertsOnBothSidesOf64And128Bits) {
    for (const auto& [hex, decimal] : std::map<std::string, std::string>{
             {"0xffffffffffffffff", "18446744073709551615"},
             {"0x10000000000000000", "18446744073709551616"},
             {"0xffffffffffffffffffffffffffffffff", "340282366920938463463374607431768211455"},
             {"0x100000000000000000000000000000000", "340282366920938463463374607431768211456"}}) {
        EXPECT_EQ(Uint256::from_hex(hex).to_decimal(), decimal);
        EXPECT_EQ(Uint256::from_hex(hex).to_double(), std::stod(decimal));
    }
}

}  // namespace
}  // namespace chainkeep
