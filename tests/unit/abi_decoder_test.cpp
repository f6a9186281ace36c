// The encodings are viem's, written a word at a time without leading zeros.

#include <sstream>

#include "codec/hex.hpp"
#include "execution/abi/decoder.hpp"
#include "support.hpp"

namespace chainkeep::execution::abi {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;
using Texts = std::vector<std::string>;

/// Words that end in `<` are padded on the right, and those that start with `-` with `f`.
std::string words(const std::string& text) {
    std::string bytes;
    std::istringstream stream(text);
    for (std::string word; stream >> word;) {
        const std::string padding(65 - word.size(), word.starts_with('-') ? 'f' : '0');
        if (word.ends_with('<')) {
            bytes += test::bytes_of(word.substr(0, word.size() - 1) + padding);
        } else {
            bytes += test::bytes_of(word.starts_with('-') ? padding + word.substr(1) : padding.substr(1) + word);
        }
    }
    return bytes;
}

struct Log {
    Log(const std::string& signature, std::string bytes, const std::string& arguments = "")
        : decoder(parse_event(signature), {}), data(std::move(bytes)), topics{decoder.event().topic()} {
        const std::string all = words(arguments);
        for (size_t i = 0; i < all.size(); i += 32) topics.push_back(from_hex(to_hex(as_bytes(all.substr(i, 32)))));
    }

    Encoded encoded() const { return {topics, as_bytes(data)}; }
    std::optional<std::string> misfit() const { return decoder.misfit(encoded()); }

    /// Each cell as `name=value`.
    Texts row() const {
        if (const auto reason = misfit()) return {*reason};
        std::vector<Cells> cells(decoder.columns().size());
        decoder.append(encoded(), cells);
        Texts texts;
        for (size_t i = 0; i < cells.size(); ++i)
            texts.push_back(decoder.columns()[i].name + "=" + shown(decoder.columns()[i], cells[i]));
        return texts;
    }

    static std::string shown(const Column& column, const Cells& cells) {
        if (column.nullable && cells.present.at(0) == 0) return "NULL";
        if (is_text(column.type)) return std::string(cells.text(0));
        if (column.type == Type::boolean) return cells.values == "\1" ? "true" : "false";
        if (column.type == Type::float64) return fmt::to_string(cells.number<double>(0));
        return column.type == Type::int64 ? fmt::to_string(cells.number<int64_t>(0))
                                          : fmt::to_string(cells.number<uint64_t>(0));
    }

    Decoder decoder;
    std::string data;
    std::vector<Hash> topics;
};

Texts names_of(const std::string& parameters, const Texts& taken = {}) {
    const Decoder decoder(parse_event("E(" + parameters + ")"), taken);
    Texts names;
    for (const Column& column : decoder.columns()) names.push_back(column.name);
    return names;
}

const std::string transfer = "Transfer(address indexed from, address indexed to, uint256 value)";

TEST(AbiDecoder, ReadsATransfer) {
    const Log log(transfer, words("56bc75e2d63100000"), "a1 b2");
    EXPECT_THAT(log.row(), ElementsAre("from_address=0x00000000000000000000000000000000000000a1",
                                       "to_address=0x00000000000000000000000000000000000000b2",
                                       "value=100000000000000000000", "value_float=1e+20"));
    EXPECT_THAT(log.decoder.indexed_columns(), ElementsAre("from_address", "to_address"));
    EXPECT_EQ(log.decoder.address_at(log.encoded(), 1).back(), 0xb2);
    const Log created("Created(uint8[2] a, address indexed b, address pool)", words("1 2 c3"), "b2");
    EXPECT_EQ(created.decoder.address_at(created.encoded(), 2).back(), 0xc3);
}

TEST(AbiDecoder, KeepsIntegersExactAtTheirEdges) {
    const Log log("E(int24 indexed a, uint64 b, int64 c, int72 d, int256 e, uint256 f)",
                  words("ffffffffffffffff -8000000000000000 -ff 80< -ff"), "-800000");
    EXPECT_THAT(log.row(),
                ElementsAre("a=-8388608", "b=18446744073709551615", "c=-9223372036854775808", "d=-1", "d_float=-1",
                            "e=-57896044618658097711785492504343953926634992332820282019728792003956564819968",
                            "e_float=-5.78960446186581e+76",
                            "f=115792089237316195423570985008687907853269984665640564039457584007913129639935",
                            "f_float=1.157920892373162e+77"));
    const Decoder decoder(parse_event("E(uint56, uint64, uint72, int64, int72, bytes4, bytes, string, bool, bool[])"),
                          {});
    std::vector<Type> types;
    for (const Column& column : decoder.columns()) types.push_back(column.type);
    using enum Type;
    EXPECT_THAT(types, ElementsAre(uint64, unbounded, uint256, float64, int64, int256, float64, hex, bytes, document,
                                   bytes, boolean, document));
}

TEST(AbiDecoder, FlattensTuplesAndWritesArraysAsJson) {
    const Log log(
        "E((address to, string note, (uint8 kind, int128 delta) inner) order, (uint16 id, bytes blob, bool ok)[] "
        "items, int8[2] pair)",
        words("80 140 -80 7f abababababababababababababababababababab 80 3 -fb 2 6869< 2 40 e0 1 60 1 3 c0ffee< 2 60 0 "
              "0"));
    EXPECT_THAT(log.row(), ElementsAre("order_to=0xabababababababababababababababababababab", "order_note=hi",
                                       "order_note_hex=NULL", "order_inner_kind=3", "order_inner_delta=-5",
                                       "order_inner_delta_float=-5",
                                       R"(items=[["1","0xc0ffee",true],["2","0x",false]])", R"(pair=["-128","127"])"));
    EXPECT_THAT(Log("E(uint256[][] a, string[] b)",
                    words("40 140 2 40 a0 2 1 2 1 3 3 60 a0 e0 3 6f6e65< 3 74776f< 5 7468726565<"))
                    .row(),
                ElementsAre(R"(a=[["1","2"],["3"]])", R"(b=["one","two","three"])"));
}

TEST(AbiDecoder, LosesNothingOfAStringThatIsNoText) {
    EXPECT_THAT(Log("E(string s)", words("20 4 610062ff<")).row(), ElementsAre("s=ab\uFFFD", "s_hex=0x610062ff"));
    EXPECT_THAT(Log("E(string[3] s)", words("20 60 a0 e0 2 6100< 1 ff< 4 220ac3a9<")).row(),
                ElementsAre(R"(s=[{"hex":"0x6100"},{"hex":"0xff"},"\"\né"])"));
}

TEST(AbiDecoder, GivesTheHashOfAnIndexedValueThatIsNoWord) {
    const std::string hash = "=0x" + std::string(64, 'f');
    EXPECT_THAT(Log("E(string indexed a, (bool x) indexed b, uint8[1] indexed c)", "", "-ff -ff -ff").row(),
                ElementsAre("a" + hash, "b" + hash, "c" + hash));
}

TEST(AbiDecoder, SaysWhyALogDoesNotFit) {
    EXPECT_EQ(Log(transfer, "", "1 2 3").misfit(), "the log has 4 topics, and the event has 3");
    EXPECT_EQ(Log(transfer, words("1").substr(1), "1 2").misfit(),
              "the log has 31 bytes of data, and the event needs 32");
    EXPECT_EQ(Log(transfer, words("1"), "1 01<").misfit(), "argument to: an address has over 20 bytes");
    for (const auto& [type, data, reason] :
         std::vector<std::array<std::string, 3>>{{"bool", "2", "neither 0 nor 1"},
                                                 {"uint8", "100", "does not fit"},
                                                 {"int8", "80", "does not fit"},
                                                 {"int8", "-7f", "does not fit"},
                                                 {"uint8", "-ff", "does not fit"},
                                                 {"bytes2", "aabbcc<", "too long"},
                                                 {"bool[]", "20 1 2", "neither 0 nor 1"},
                                                 {"bytes", "20", "offset points outside"},
                                                 {"bytes", "10000000000000020 0", "offset points outside"},
                                                 {"bytes", "-e0 0", "offset points outside"},
                                                 {"bytes", "20 21 0", "length reaches past"},
                                                 {"uint8[]", "20 800000000000000 0", "length reaches past"},
                                                 {"string[9]", "20 0", "ends too soon"},
                                                 {"(uint8,bytes)", "20 0", "ends too soon"}}) {
        EXPECT_THAT(Log("E(" + type + ")", words(data)).misfit(), Optional(HasSubstr(reason))) << type << " " << data;
    }
}

TEST(AbiDecoder, AllowsTrailingDataAnUnpaddedTailAndASharedTarget) {
    EXPECT_THAT(Log("E(bool a)", words("1 ff") + "x").row(), ElementsAre("a=true"));
    EXPECT_THAT(Log("E(bytes a)", words("20 2") + "hi").row(), ElementsAre("a=0x6869"));
    EXPECT_THAT(Log("E(uint8[] a, uint8[] b)", words("40 40 1 7")).row(), ElementsAre(R"(a=["7"])", R"(b=["7"])"));
}

TEST(AbiDecoder, RefusesOffsetsThatMultiplyTheData) {
    // Eight levels of 16 offsets to the next level would be 16^8 values.
    std::string data = "20";
    for (int level = 0; level < 8; ++level) {
        data += " 10";
        for (int item = 0; item < 16; ++item) data += " 200";
    }
    EXPECT_EQ(Log("E(bytes[][][][][][][][] a)", words(data + " 0")).misfit(),
              "argument a: offsets lead to the same data too often");
}

TEST(AbiColumns, AreInSnakeCase) {
    for (const auto& [name, expected] : std::map<std::string, std::string>{{"sqrtPriceX96", "sqrt_price_x96"},
                                                                           {"amount0In", "amount0_in"},
                                                                           {"__from", "from"},
                                                                           {"tokenID", "token_id"},
                                                                           {"tokenIDs", "token_ids"},
                                                                           {"NFTSold", "nft_sold"},
                                                                           {"URI", "uri"},
                                                                           {"ERC20Added", "erc20_added"},
                                                                           {"MAX_FEE", "max_fee"},
                                                                           {"a$b_", "a_b"},
                                                                           {"_", ""}}) {
        EXPECT_EQ(snake_case(name), expected);
    }
}

TEST(AbiColumns, AvoidNamesThatAreReservedTakenOrEmpty) {
    EXPECT_THAT(names_of("bool value, bool owner, bool operator, bool id, bool name, bool data"),
                ElementsAre("value", "owner", "operator", "id", "name", "data"));
    EXPECT_THAT(names_of("address _from, bool to, bool user, bool index, bool xmin, bool, bool _1, bool blockNumber",
                         {"block_number"}),
                ElementsAre("from_address", "arg_to", "arg_user", "arg_index", "arg_xmin", "arg_5", "arg_1",
                            "arg_block_number"));
    EXPECT_THAT(names_of("uint a, bool aFloat, bool bHex, string b"),
                ElementsAre("a", "a_float", "arg_a_float", "b_hex", "arg_b", "arg_b_hex"));
    EXPECT_THAT(names_of("bool a, bool _a, bool A, (bool, bool b)"),
                ElementsAre("a", "arg_a", "arg_a_2", "arg_3_0", "arg_3_b"));
}

TEST(AbiColumns, HaveNamesThatPostgresKeepsWhole) {
    const std::string name(80, 'x');
    EXPECT_THAT(names_of(fmt::format("uint {0}1, uint {0}2", name)),
                ElementsAre(name.substr(0, 57), name.substr(0, 57) + "_float", "arg_" + name.substr(0, 53),
                            "arg_" + name.substr(0, 53) + "_float"));
}

}  // namespace
}  // namespace chainkeep::execution::abi
