#include <bit>
#include <ranges>
#include <set>

#include <malloc.h>

#include "checks.hpp"
#include "consensus/datasets/all.hpp"
#include "consensus/reply_reader.hpp"
#include "support.hpp"

namespace chainkeep::consensus {
namespace {

/// A row as text, by column; a NULL is left out.
struct Cells : StoredRow {
    bool is_null(std::string_view column) const override { return !values.contains(column); }
    uint64_t number(std::string_view column) const override { return std::stoull(values.find(column)->second); }
    std::string_view text(std::string_view column) const override { return values.find(column)->second; }
    std::vector<uint64_t> numbers(std::string_view /*column*/) const override { return list; }
    std::vector<std::string_view> texts(std::string_view /*column*/) const override { return {}; }
    int64_t signed_number(std::string_view column) const override { return std::stoll(std::string(text(column))); }
    double real_number(std::string_view column) const override { return std::stod(std::string(text(column))); }

    std::map<std::string, std::string, std::less<>> values;
    std::vector<uint64_t> list;
};

/// Tables in memory, filled as a store's would be.
class Memory {
  public:
    void read(const Dataset& dataset, const Subject& subject, std::string_view reply, size_t step = 1000) {
        ReplyReader reader(dataset, subject, {.raw = true}, batch_);
        for (size_t at = 0; at < reply.size(); at += step) reader.feed(reply.substr(at, step));
        reader.finish();
        batch_.flush();
    }

    void derive(const Dataset& dataset, const Subject& subject) {
        const auto scan = [&](const Table& table, Range range, const RowVisitor& visit) {
            for (const Cells& row : tables[table.name]) {
                if (range.contains(row.number("slot"))) visit(row);
            }
        };
        dataset.derive(subject, 0, scan, batch_);
        batch_.flush();
    }

    std::map<std::string, std::deque<Cells>> tables;

  private:
    static void copy(const Column& column, const chainkeep::Cells& cells, size_t row, Cells& out) {
        if (column.nullable && cells.present[row] == 0) return;
        switch (column.type) {
            case Type::boolean: out.values[column.name] = std::to_string(cells.number<uint8_t>(row)); break;
            case Type::uint32: out.values[column.name] = std::to_string(cells.number<uint32_t>(row)); break;
            case Type::int64:
            case Type::timestamp: out.values[column.name] = std::to_string(cells.number<int64_t>(row)); break;
            case Type::uint64:
            case Type::unbounded: out.values[column.name] = std::to_string(cells.number<uint64_t>(row)); break;
            case Type::uint64_list:
                for (int i = cells.list_offsets[row]; i < cells.list_offsets[row + 1]; ++i)
                    out.list.push_back(cells.number<uint64_t>(i));
                break;
            default: out.values[column.name] = cells.text(row);
        }
    }

    Batch batch_{[this](const Rows& rows) {
        for (size_t row = 0; row < rows.count; ++row) {
            Cells& out = tables[rows.table->name].emplace_back();
            for (size_t i = 0; i < rows.columns.size(); ++i) copy(rows.table->columns[i], rows.columns[i], row, out);
        }
    }};
};

TEST(JsonArrayStream, FindsTheSameItemsHoweverTheBytesAreCut) {
    const std::string text =
        R"({"note": "\"data\": [", "other": [{"data": 1}], "data" : [{"a": "],\\"}, {"a": "\"}", "b": [[], {}]}], "after": [2]})";
    for (size_t step = 1; step <= text.size(); ++step) {
        std::vector<std::string> found;
        JsonArrayStream stream("data", [&](std::span<const Json> items) {
            for (const Json& item : items) found.emplace_back(item["a"].text());
        });
        for (size_t at = 0; at < text.size(); at += step) stream.feed(std::string_view(text).substr(at, step));
        EXPECT_EQ(stream.finish(), R"({"note": "\"data\": [", "other": [{"data": 1}], "data" : [], "after": [2]})");
        EXPECT_THAT(found, testing::ElementsAre("],\\", "\"}")) << step;
    }
}

TEST(JsonArrayStream, RefusesWhatIsCutShortOrNoJson) {
    const auto read = [](std::string_view text) {
        JsonArrayStream stream("data", [](std::span<const Json> /*items*/) {});
        stream.feed(text);
        return stream.finish();
    };
    EXPECT_REFUSED(read(R"({"data": [{"a": 1})"), BadData, "missing or cut short");
    EXPECT_REFUSED(read(R"({"other": []})"), BadData, "missing or cut short");
    EXPECT_REFUSED(read(R"({"data": [{"a": 1} {"a": 2}]})"), BadData, "not valid JSON");
    EXPECT_REFUSED(read(R"({"data": [")" + std::string(17 << 20, 'x')), BadData, "over 16 MB");
    EXPECT_REFUSED(read(R"({"x": {"data": []}, "data": [1]})"), BadData, R"("data" is there twice)");
    EXPECT_REFUSED(read(R"({"data": [)" + std::string(100'000, '[') + std::string(100'001, ']')), BadData,
                   "nested over 128 deep");

    const std::string full_batch = '"' + std::string(1 << 20, 'x') + '"';
    EXPECT_REFUSED(read(R"({"data": [)" + full_batch + ",]}"), BadData, "a comma lacks its item");
    EXPECT_REFUSED(read(R"({"data": [)" + std::string(1 << 20, ' ') + ",1]}"), BadData, "a comma lacks its item");
}

TEST(ReplyReader, RefusesWhatWouldOverflowOrGoUnread) {
    const ValidatorFilter everyone;
    const Subject subject{64, fuzz::devnet_spec(), everyone, {}};
    EXPECT_REFUSED(Memory().read(sync_committee_rewards(), subject, R"({"data": [
        {"validator_index": "1", "reward": "9223372036854775807"}, {"validator_index": "1", "reward": "1"}]})"),
                   BadData, "do not fit 64 bits");
    EXPECT_REFUSED(Memory().read(attestation_rewards(), subject,
                                 R"({"data": {"ideal_rewards": [], "total_rewards": {"total_rewards": []}}})"),
                   BadData, R"("total_rewards" is not in its place)");
}

TEST(ReplyReader, TakesAnIdealRewardForEachValidatorAndNumbersWithoutQuotes) {
    const std::string_view inactive = R"({"effective_balance":32000000000,"head":0,"target":0,"source":0},)";
    const std::string_view active = R"({"effective_balance":32000000000,"head":14,"target":26,"source":14})";
    std::string reply = R"({"data":{"ideal_rewards":[)";
    while (reply.size() < 17 << 20) reply += inactive;
    reply +=
        fmt::format(R"({}],"total_rewards":[{{"validator_index":0,"head":14,"target":-26,"source":14}}]}}}})", active);

    const ValidatorFilter everyone;
    Memory memory;
    memory.read(attestation_rewards(), {64, fuzz::devnet_spec(), everyone, {}}, reply, 1 << 16);
    ASSERT_EQ(memory.tables["ideal_attestation_rewards"].size(), 1);
    EXPECT_EQ(memory.tables["ideal_attestation_rewards"].front().number("target"), 26);
    EXPECT_EQ(memory.tables["attestation_rewards"].front().signed_number("target"), -26);
    EXPECT_TRUE(memory.tables["attestation_rewards"].front().is_null("inactivity"));
}

TEST(ReplyReader, TakesNoMemoryForAHighIndex) {
    const ValidatorFilter nobody{RangeSet()};
    Batch batch([](const Rows& /*rows*/) {});
    ReplyReader reader(validators(), {64, fuzz::devnet_spec(), nobody, {}}, {}, batch);
    const auto allocated = [] { return mallinfo2().hblkhd + mallinfo2().uordblks; };
    const size_t before = allocated();
    reader.feed(R"({"data": [{"index": "268435455"}]})");
    EXPECT_LT(allocated(), before + (1 << 20));
}

/// Recordings of a Sepolia node, from the epochs 240247 to 240251.
class Sepolia : public testing::Test {
  protected:
    void SetUp() override {
        SKIP_WITHOUT_CHAIN_DATA();
        spec_.emplace(Genesis(file("genesis/lighthouse-v7.0.0")), file("spec/lighthouse-v7.0.0"));
        for (const Position slot : slots_of("headers")) {
            const JsonDocument reply(file(fmt::format("headers/{}", slot)));
            const Json header = reply.root()["data"]["header"]["message"];
            blocks.push_back({slot,
                              header_root(header),
                              header.read("parent_root", from_hex<32>),
                              {},
                              header.read("proposer_index", parse_uint64)});
        }
    }

    static std::string file(const std::string& name) { return test::recorded("beacon/sepolia/" + name + ".json.gz"); }

    static std::set<Position> slots_of(const std::string& folder) {
        std::set<Position> slots;
        for (const auto& entry : std::filesystem::directory_iterator(CHAIN_DATA "/beacon/sepolia/" + folder)) {
            if (const std::string name = entry.path().filename(); std::isdigit(name[0]) != 0)
                slots.insert(std::stoull(name));
        }
        return slots;
    }

    Subject epoch(uint64_t number) const { return {32 * number, *spec_, everyone_, blocks}; }

    std::vector<BlockFacts> blocks;
    Memory memory;

  private:
    std::optional<ChainSpec> spec_;
    ValidatorFilter everyone_;
};

TEST_F(Sepolia, DutiesNameTheProposersOfTheHeaders) {
    for (const uint64_t number : {240'249, 240'250, 240'251})
        memory.read(proposer_duties(), epoch(number), file(fmt::format("proposer_duties/epoch_{}", number)));
    EXPECT_EQ(memory.tables["proposer_duties"].size(), 96);
    ++blocks.back().proposer_index;
    EXPECT_REFUSED(memory.read(proposer_duties(), epoch(240'250), file("proposer_duties/epoch_240250")), BadData,
                   "another proposer for slot 7688028");
}

TEST_F(Sepolia, RewardsAreWhatBalancesChangeBy) {
    memory.read(validators(), epoch(240'249), file("validators/7687968"));
    memory.read(validators(), epoch(240'250), file("validators/7688000"));
    for (const uint64_t number : {240'247, 240'248})
        memory.read(attestation_rewards(), epoch(number), file(fmt::format("rewards_attestations/epoch_{}", number)));

    std::map<uint64_t, int64_t> unexplained;
    for (const Cells& row : memory.tables["validators"]) {
        unexplained[row.number("validator_index")] +=
            std::stoll(row.values.at("balance")) * (row.number("slot") == 7'688'000 ? 1 : -1);
    }
    // An epoch's rewards are paid when the next one ends.
    size_t penalties = 0;
    for (const Cells& row : memory.tables["attestation_rewards"]) {
        if (row.number("epoch") != 240'248) continue;
        for (const char* part : {"head", "target", "source", "inactivity"})
            unexplained[row.number("validator_index")] -= std::stoll(row.values.at(part));
        penalties += row.values.at("target").starts_with('-') ? 1 : 0;
        EXPECT_TRUE(row.is_null("inclusion_delay"));
    }
    EXPECT_GT(penalties, 0);
    // At most 512 others are in the sync committee, 32 propose, and 512 are swept for withdrawals.
    EXPECT_GE(std::ranges::count(unexplained | std::views::values, 0), unexplained.size() - 512 - 32 - 512);
    EXPECT_GT(unexplained.size(), 1900);
}

TEST_F(Sepolia, AttestationsFitTheirCommittees) {
    // The recordings are by slot and end before the epoch does, so its last slots get committees of nobody.
    const Range slots{7'688'000, 7'688'032};
    std::string committee_list;
    for (Position slot = slots.begin; slot < slots.end; ++slot) {
        committee_list += slot == slots.begin ? "" : ",";
        committee_list +=
            slots_of("committees").contains(slot)
                ? JsonDocument(file(fmt::format("committees/{}", slot))).root()["data"].items().front().compact()
                : fmt::format(R"({{"index": "0", "slot": "{}", "validators": []}})", slot);
    }
    memory.read(committees(), epoch(240'250), R"({"data": [)" + committee_list + "]}");

    std::map<Position, uint64_t> bits_by_slot;
    for (const Position slot : slots_of("block_attestations")) {
        const JsonDocument reply(file(fmt::format("block_attestations/{}", slot)));
        for (const Json& vote : reply.root()["data"].items()) {
            Cells& row = memory.tables["attestations"].emplace_back();
            row.values["slot"] = std::to_string(slot);
            row.values["attestation_slot"] = vote["data"]["slot"].text();
            row.values["target_root"] = vote["data"]["target"]["root"].text();
            row.values["beacon_block_root"] = vote["data"]["beacon_block_root"].text();
            for (const char* key : {"aggregation_bits", "committee_bits"}) row.values[key] = vote[key].text();
            // Sepolia's one committee has fewer than 64 members.
            const std::string bytes = test::bytes_of(row.text("aggregation_bits").substr(2));
            uint64_t bits = 0;
            std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof bits));
            if (slots.contains(row.number("attestation_slot"))) bits_by_slot[row.number("attestation_slot")] |= bits;
        }
    }
    memory.derive(attestation_duties(), epoch(240'250));

    std::map<Position, uint64_t> included;
    size_t right = 0;
    for (const Cells& row : memory.tables["attestation_duties"]) {
        if (row.number("included") == 0) continue;
        included[row.number("slot")] |= uint64_t{1} << row.number("committee_position");
        right += row.number("target_correct") * row.number("head_correct");
    }
    for (auto& [slot, bits] : bits_by_slot) bits ^= std::bit_floor(bits);
    EXPECT_EQ(included, bits_by_slot);
    EXPECT_GT(right, 1000);
}

TEST_F(Sepolia, AValidatorListWithAGapOrARepeatIsRefused) {
    const std::string whole = JsonDocument(file("validators/7688000")).root().compact();
    const auto with_index = [&](std::string_view index) {
        return std::string(whole).replace(whole.find(R"("index":"7")"), 11, index);
    };
    EXPECT_REFUSED(memory.read(validators(), epoch(240'250), with_index(R"("index":"8")")), BadData,
                   "validator 8 is there twice");
    EXPECT_REFUSED(memory.read(validators(), epoch(240'250), with_index(R"("index":"9999")")), BadData,
                   "its indexes call for 10000");
}

}  // namespace
}  // namespace chainkeep::consensus
