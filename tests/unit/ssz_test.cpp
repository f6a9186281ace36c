#include "codec/ssz/binary.hpp"
#include "codec/ssz/json.hpp"
#include "codec/ssz/root.hpp"
#include "support.hpp"

namespace chainkeep {
namespace {

using test::bytes_of;

struct Limits {
    uint64_t items = 2;
};
constexpr Limits limits;

struct Sample : ssz::Fields {
    uint64_t number = 0;
    std::vector<ByteView> texts;
    ByteView bits;

    void fields(this auto& self, auto&& field, const Limits& preset) {
        field("number", self.number);
        field("texts", self.texts, ssz::List{preset.items, ssz::ByteList{3}});
        field("bits", self.bits, ssz::Bitlist{10});
    }
};

Hash root_of_binary(const std::string& digits) {
    const std::string bytes = bytes_of(digits);
    return ssz::hash_tree_root(ssz::from_binary<Sample>(as_bytes(bytes), limits), limits);
}

Hash root_of_json(std::string_view text) {
    Arena arena;
    return ssz::hash_tree_root(ssz::from_json<Sample>(JsonDocument(text).root(), limits, arena), limits);
}

TEST(Ssz, BothFormsGiveTheRootThatTheSpecDescribes) {
    const auto chunk = [](const std::string& digits) { return bytes_of(digits).append(32, '\0').substr(0, 32); };
    const auto hash = [](const std::string& left, const std::string& right) {
        return std::string(as_text(sha256(as_bytes(left + right))));
    };
    const std::string texts = hash(hash(hash(chunk("aabb"), chunk("02")), hash(chunk(""), chunk("00"))), chunk("02"));
    const std::string bits = hash(chunk("ff"), chunk("08"));
    const std::string root = hash(hash(chunk("07"), texts), hash(bits, chunk("")));

    EXPECT_EQ(as_text(root_of_binary("0700000000000000 10000000 1a000000 08000000 0a000000 aabb ff01")), root);
    EXPECT_EQ(as_text(root_of_json(R"({"bits": "0xff01", "texts": ["0xAABB", "0x"], "number": "7", "extra": 1})")),
              root);
}

TEST(Ssz, BadBytesAreRefusedWithTheirPath) {
    const std::string number = "0700000000000000";
    const std::vector<std::pair<std::string, std::string>> cases{
        {"07", "number: bytes 0 to 8 are not within 1"},
        {number + "11000000 11000000 00 01", "the fixed fields do not end at byte 16"},
        {number + "10000000 ff000000 01", "bits: offset 255 is not within 17 bytes"},
        {number + "10000000 0f000000 01", "texts: bytes 16 to 15"},
        {number + "10000000 14000000 00000000 01", "texts: a list ends inside an item"},
        {number + "10000000 1c000000 0c000000 0c000000 0c000000 01", "texts: 3 items is over the limit of 2"},
        {number + "10000000 18000000 04000000 01020304 01", "texts[0]: 4 bytes is over the limit of 3"},
        {number + "10000000 10000000 00", "bits: a bitlist lacks its end marker"},
        {number + "10000000 10000000 0008", "bits: 11 bits is over the limit of 10"},
    };
    for (const auto& [digits, cause] : cases) EXPECT_REFUSED(root_of_binary(digits), BadData, cause);
    EXPECT_REFUSED(ssz::check(as_bytes("\x10"), ssz::Bitvector{4}), BadData, "a bit is set past bit 4");
}

TEST(Ssz, ALongJsonListGetsRoomOnlyAsItsItemsAreRead) {
    Arena arena;
    std::vector<Hash> hashes;
    const JsonDocument zeros(fmt::format("[{}]", fmt::join(std::vector<int>(100'000), ",")));
    EXPECT_REFUSED(ssz::JsonReader(limits, arena).read(zeros.root(), hashes, ssz::List{1 << 20}), BadData,
                   "[0]: expected");
    EXPECT_LE(hashes.capacity(), 4096);
}

TEST(Ssz, BadJsonIsRefusedWithItsPath) {
    EXPECT_REFUSED(root_of_json(R"({"texts": [], "bits": "0x01"})"), BadData, "number: missing");
    EXPECT_REFUSED(root_of_json(R"({"number": true, "texts": [], "bits": "0x01"})"), BadData,
                   "number: expected a string");
    EXPECT_REFUSED(root_of_json(R"({"number": "7", "texts": ["0x", "0xzz"], "bits": "0x01"})"), BadData,
                   "texts[1]: hex has");
}

}  // namespace
}  // namespace chainkeep
