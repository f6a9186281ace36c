// Valid input of every shape is read back as it was made; damaged, it still passes the checks of tests/fuzz.
// RC_PARAMS="seed=7 max_success=10000" tries others, and more.

#include <deque>
#include <random>

#include <gtest/gtest.h>
// RapidCheck uses std::aligned_storage, which C++23 deprecates.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <rapidcheck/gtest.h>
#pragma GCC diagnostic pop

#include "api/http/parameters.hpp"
#include "api/query/cursor.hpp"
#include "checks.hpp"
#include "cli/settings/dotenv.hpp"
#include "cli/settings/validator_list.hpp"
#include "cli/settings/values.hpp"
#include "codec/rlp.hpp"
#include "execution/loader.hpp"
#include "net/url.hpp"

namespace chainkeep::fuzz {
namespace {

const int seeded = setenv("RC_PARAMS", "seed=1", /*overwrite=*/0);  // NOLINT(concurrency-mt-unsafe): before main

// Everything is made from this one generator, as each other kind costs seconds to compile.
uint64_t below(uint64_t end) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<uint64_t>(0, end));
}

/// Of any width, each as likely.
uint64_t number() {
    return (below(UINT64_MAX) + below(2)) >> below(64);
}

std::string bytes(size_t size, std::string_view alphabet = {}) {
    std::mt19937_64 random(below(UINT64_MAX));
    std::string made(size, '\0');
    for (char& byte : made)
        byte = alphabet.empty() ? static_cast<char>(random()) : alphabet[random() % alphabet.size()];
    return made;
}

std::string hex(size_t size) {
    return to_hex(as_bytes(bytes(size)));
}

std::string list_of(size_t count, const std::function<std::string(size_t)>& item) {
    std::string text;
    for (size_t i = 0; i < count; ++i) text.append(i == 0 ? "" : ",").append(item(i));
    return text;
}

void expect_accepted(bool (*check)(std::string_view), std::string input) {
    RC_ASSERT(check(input));
    check(input.replace(below(input.size() + 1), below(3), bytes(below(3), below(2) == 0 ? "" : "\"[]{},:09af \\")));
}

template <class Type, class Shape = ssz::Plain>
void fill(Type& value, const consensus::Preset& preset, std::deque<std::string>& kept, Shape shape = {}) {
    if constexpr (requires { value.has_value(); }) {
        fill(value.emplace(), preset, kept, shape);
    } else if constexpr (std::is_same_v<Shape, ssz::Bitvector>) {
        value = as_bytes(kept.emplace_back(bytes((shape.bits + 7) / 8, "\x01\x0a\x0f")));
    } else if constexpr (ssz::OfBytes<Shape>) {
        value = as_bytes(kept.emplace_back(bytes(1 + below(31)) + (std::is_same_v<Shape, ssz::Bitlist> ? "\x05" : "")));
    } else if constexpr (requires { shape.item; }) {
        value.resize(below(std::min<uint64_t>(shape.max_items.most, 2) + 1));
        for (auto& item : value) fill(item, preset, kept, shape.item);
    } else if constexpr (ssz::Container<Type>) {
        ssz::each_field(value, preset, [&](auto /*name*/, auto& member, auto of) { fill(member, preset, kept, of); });
    } else if constexpr (std::is_same_v<Type, bool>) {
        value = below(2) == 1;
    } else {
        bytes(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    }
}

RC_GTEST_PROP(Property, BeaconBlocksOfEveryForkComeThroughBothWires, ()) {
    const consensus::Slot slot{below(160)};
    consensus::Block block{.preset = &devnet_spec().preset_at(slot)};
    std::deque<std::string> kept;
    fill(block.message, *block.preset, kept);
    block.message.slot = slot;
    // The check of SSZ writes the JSON, and that of JSON the SSZ.
    const Wires wires = wires_of(block);
    below(2) == 0 ? expect_accepted(check_beacon_ssz, wires.ssz) : expect_accepted(check_beacon_json, wires.json);
}

RC_GTEST_PROP(Property, RewardsAreStreamedInAnyOrder, ()) {
    const uint64_t order = below(16);
    const std::string items = list_of(1 + below(15), [&](size_t i) {
        return fmt::format(R"({{"validator_index":"{}","head":"{}","target":"-{}","source":"0","inactivity":"0"}})",
                           i ^ order, number() / 2, number() / 2);
    });
    expect_accepted(
        check_datasets,
        fmt::format(
            R"(attestation_rewards{0}64{0}1{0}{1}{0}{0}{{"data":{{"total_rewards":[{2}],"ideal_rewards":[]}}}})",
            separator, hex(32), items));
}

/// A JSON object with a quantity for each of `quantities`, and bytes for each of `sized`.
std::string rpc_object(std::string members, std::initializer_list<const char*> quantities,
                       std::initializer_list<std::pair<const char*, size_t>> sized) {
    for (const char* key : quantities) members += fmt::format(R"(,"{}":"{:#x}")", key, number());
    for (const auto& [key, size] : sized) members += fmt::format(R"(,"{}":"{}")", key, hex(size));
    return "{" + members + "}";
}

RC_GTEST_PROP(Property, TransactionsOfEveryTypeAreTheSameFromJsonAndRlp, ()) {
    const size_t count = below(6);
    const std::string transactions = list_of(count, [](size_t i) {
        return rpc_object(
            fmt::format(R"("hash":"{:#066x}","type":"{:#x}","v":"{:#x}","authorizationList":[],)"
                        R"("accessList":[{{"address":"{}"}}],"blobVersionedHashes":["{}"])",
                        i, below(5), 27 + below(12), hex(20), hex(32)),
            {"chainId", "nonce", "gas", "gasPrice", "maxFeePerGas", "maxPriorityFeePerGas", "maxFeePerBlobGas"},
            {{"from", 20}, {"to", 20 * below(2)}, {"value", below(33)}, {"input", below(300)}, {"r", 32}, {"s", 32}});
    });
    const std::string receipts = list_of(count, [&](size_t i) {
        const std::string topics = list_of(below(5), [](size_t) { return '"' + hex(32) + '"'; });
        const std::string log = rpc_object(R"("topics":[)" + topics + "]", {}, {{"address", 20}, {"data", below(70)}});
        return rpc_object(fmt::format(R"("transactionHash":"{:#066x}","logs":[{}])", count - 1 - i, log),
                          {"status", "cumulativeGasUsed", "gasUsed"}, {});
    });
    const std::string block =
        rpc_object(R"("transactions":[)" + transactions + "]", {"difficulty", "gasLimit", "gasUsed", "baseFeePerGas"},
                   {{"hash", 32},
                    {"parentHash", 32},
                    {"sha3Uncles", 32},
                    {"miner", 20},
                    {"stateRoot", 32},
                    {"transactionsRoot", 32},
                    {"receiptsRoot", 32},
                    {"logsBloom", 256},
                    {"number", 4},
                    {"timestamp", 4},
                    {"extraData", below(33)}});
    expect_accepted(check_execution, fmt::format("1{0}{1}{0}[{2}]", separator, block, receipts));

    const execution::BlockRecord record(SharedJson(block), {});
    std::string encoded;
    for (const auto& tx : record.block().transactions) tx.encode(encoded.append(encoded.empty() ? "" : separator));
    expect_accepted(check_rlp, encoded);
}

void add_rlp(std::string& out, size_t depth) {
    if (depth == 0 || below(2) == 0)
        return rlp::append_bytes(out, as_bytes(bytes(below(2) == 0 ? below(3) : below(300))));
    const size_t start = out.size();
    for (size_t left = below(4); left > 0; --left) add_rlp(out, depth - 1);
    rlp::close_list(out, start);
}

RC_GTEST_PROP(Property, RlpOfAnyShapeHasOneForm, ()) {
    std::string encoded;
    add_rlp(encoded, 4);
    expect_accepted(check_rlp, encoded);
}

std::string json_value(size_t depth) {
    const auto text = [] { return json_string(bytes(below(6), "\"\\[]{},: \nx")); };
    switch (below(depth == 0 ? 3 : 5)) {
        case 0: return text();
        case 1: return std::to_string(number());
        case 2: return std::array{"null", "true", "-1.5e3"}.at(below(3));
        case 3: return "[" + list_of(below(4), [&](size_t) { return json_value(depth - 1); }) + "]";
        default: return "{" + list_of(below(4), [&](size_t) { return text() + ":" + json_value(depth - 1); }) + "}";
    }
}

RC_GTEST_PROP(Property, JsonOfAnyShapeIsStreamed, ()) {
    const std::string items = list_of(below(6), [](size_t) { return json_value(3) + bytes(below(2), " \n"); });
    expect_accepted(check_json, fmt::format(R"({{"data":[{}],"after":{}}})", items, json_value(2)));
}

RC_GTEST_PROP(Property, ABatchIsAnsweredInAnyOrder, ()) {
    const size_t calls = 2 + below(8);
    const size_t first = below(calls);
    std::map<uint64_t, std::string> results;
    const std::string answers = list_of(calls, [&](size_t i) {
        const uint64_t id = 1 + (first + calls - i) % calls;
        if (below(4) == 0) return fmt::format(R"({{"id":{},"error":{{"code":3,"message":"no"}}}})", id);
        return fmt::format(R"({{"result":{},"id":{}}})", results[id] = json_value(2), id);
    });
    RC_ASSERT((rpc_results(calls, "[" + answers + "]") == results));
    expect_accepted(check_rpc, R"({"id":1,"result":)" + json_value(2) + "}");
}

RC_GTEST_PROP(Property, HexNumbersAndRangesAgreeWithPlainArithmetic, ()) {
    expect_accepted(check_text, "h" + hex(below(100)));
    expect_accepted(check_text, "n" + hex(below(33)));
    expect_accepted(check_text, "n" + bytes(1 + below(77), "0123456789"));
    expect_accepted(check_text, "r" + bytes(60));
}

RC_GTEST_PROP(Property, SettingsAreReadAsTheyWereWritten, ()) {
    const std::string value = bytes(below(12), "a #=\"\\\n$");
    const std::string dotenv =
        fmt::format("{}key = '{}'{}", below(2) == 0 ? "export " : "#\n", value, bytes(below(3), " #\n"));
    RC_ASSERT(cli::parse_dotenv(dotenv).at("KEY") == value);
    expect_accepted(check_text, "e" + dotenv);

    const Range range{below(1000), 1000 + below(1000)};
    const std::string validators =
        fmt::format("{}-{}{}{}", range.begin, range.end - 1, bytes(1 + below(3), ",; \n"), hex(48));
    cli::ValidatorList list;
    list.add(validators, "");
    RC_ASSERT((list.indexes.ranges() == std::vector{range} && list.pubkeys.size() == 1));
    expect_accepted(check_text, "v" + validators);

    const Timestamp time{static_cast<int64_t>(below(last_unix_second))};
    const std::string ahead = to_iso(time).substr(0, 19) + "+01:30";
    RC_ASSERT(cli::parse_time(ahead).unix_seconds == time.unix_seconds - 5400);
    expect_accepted(check_text, "t" + ahead);

    const std::string secret = "KEY" + bytes(1 + below(8), "az/@:?% &");
    const std::string url = fmt::format("https://me:{0}@node.example/{0}?key={0}", url_encode(secret));
    RC_ASSERT(NodeUrl(url, "--rpc").quote("<" + secret + ">") == "<***>");
    RC_ASSERT(without_url_secrets(url) == "https://node.example");
    expect_accepted(check_text, "a" + url);
}

RC_GTEST_PROP(Property, ApiParametersAndCursorsAreReadAsTheyWereWritten, ()) {
    const uint64_t position = number() >> 11;
    RC_ASSERT(api::parse_number("start", fmt::format("{:#X}", position)) == position);

    const Table& logs = execution::blocks_info().table("logs");
    const api::Cursor cursor{number() / 4, number() / 4, false, position, {std::to_string(position), "7"}};
    const api::Cursor read = api::Cursor::decode(cursor.encode(logs), logs, false);
    RC_ASSERT((std::tie(read.last_change, read.settled_end, read.edge, read.after) ==
               std::tie(cursor.last_change, cursor.settled_end, cursor.edge, cursor.after)));
    expect_accepted(check_text, "c" + cursor.encode(logs));
}

}  // namespace
}  // namespace chainkeep::fuzz
