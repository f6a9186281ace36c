#include <ranges>

#include "codec/text.hpp"
#include "execution/block.hpp"
#include "execution/token_transfer.hpp"
#include "node/rpc_error.hpp"
#include "support.hpp"

namespace chainkeep::execution {
namespace {

/// A chain that we do not know, so that nothing is excused, and any failed check throws.
constexpr Chain strict_chain{.id = 123'456'789, .strict = true};

/// The `result` of a recorded exchange of the execution-apis test suite.
SharedJson result_of(const std::string& file) {
    const std::string exchange = test::recorded("execution/execution-apis/" + file);
    const SharedJson reply(exchange.substr(exchange.find("\n<< ") + 4));
    return reply.part(reply.json["result"]);
}

TEST(RpcObject, ALongListGetsRoomOnlyAsItsItemsAreRead) {
    Arena arena;
    std::vector<RpcTransaction> transactions;
    std::string text = R"({"list": [0)";
    for (int i = 0; i < 100'000; ++i) text += ",0";
    const JsonDocument document(text + "]}");
    EXPECT_REFUSED(RpcObject(document.root(), arena).read("list", transactions), BadData,
                   "list[0]: expected an object");
    EXPECT_LE(transactions.capacity(), 4096);
}

TEST(Recorded, EveryLoneBlockGivesItsHashAndTransactionsRoot) {
    SKIP_WITHOUT_CHAIN_DATA();
    size_t read = 0;
    for (const auto& row : test::recorded_index("execution")) {
        const std::string& file = row.at("file");
        if (!file.starts_with("blocks-only/") || !file.ends_with(".block.json.gz")) continue;
        SCOPED_TRACE(file);
        const Block block(JsonDocument(test::recorded("execution/" + file)).root(), strict_chain);
        EXPECT_EQ(to_hex(block.header.compute_hash()), row.at("block hash"));
        EXPECT_EQ(std::to_string(block.transactions.size()), row.at("tx count"));
        EXPECT_FALSE(block.unverified_reason);
        ++read;
    }
    EXPECT_EQ(read, 98);
}

TEST(Recorded, TheAnswersOfTheApiSpecDecodeAndCheck) {
    SKIP_WITHOUT_CHAIN_DATA();
    const std::map<std::string, std::string> receipts_of{
        {"eth_getBlockByNumber/get-genesis.io", "get-block-receipts-0.io"},
        {"eth_getBlockByHash/get-block-by-hash.io", "get-block-receipts-by-hash.io"},
        {"eth_getBlockByNumber/get-latest.io", "get-block-receipts-latest.io"},
        {"eth_getBlockByNumber/get-finalized.io", "get-block-receipts-latest.io"},
        {"eth_getBlockByNumber/get-safe.io", "get-block-receipts-latest.io"},
    };
    for (const auto& [block_file, receipts_file] : receipts_of) {
        Block block(result_of(block_file).json, strict_chain);
        block.add_receipts(result_of("eth_getBlockReceipts/" + receipts_file).json);
        EXPECT_FALSE(block.unverified_reason) << block_file;
    }
    // The heights are those of the suite's genesis.json.
    for (const auto& [fork, number] : std::map<std::string, Position>{
             {"london", 27}, {"merge", 36}, {"shanghai", 39}, {"cancun", 42}, {"prague", 45}}) {
        EXPECT_EQ(BriefHeader(result_of("eth_getBlockByNumber/get-block-" + fork + "-fork.io").json, strict_chain)
                      .link.position,
                  number);
    }
    for (const std::string kind :
         {"access-list", "blob-tx", "dynamic-fee", "legacy-contract", "legacy-input", "legacy-receipt", "setcode-tx"}) {
        Arena arena;
        Receipt receipt;
        receipt.read_from({result_of("eth_getTransactionReceipt/get-" + kind + ".io").json, arena});
        EXPECT_GE(receipt.gas_used, 21'000) << kind;
        EXPECT_NE(receipt.status.has_value(), receipt.state_root.has_value()) << kind;
    }
}

TEST(Recorded, TokenTransfersAgreeWithTheDecodedEvents) {
    SKIP_WITHOUT_CHAIN_DATA();
    size_t transfers_seen = 0;
    for (const std::string contract :
         {"erc20", "weth", "erc721", "erc1155", "seaport", "uniswap-v2-pair", "uniswap-v3-pool"}) {
        const JsonDocument document(test::recorded("execution/abi/" + contract + ".logs.json"));
        for (const Json& event : document.root().items()) {
            Arena arena;
            Log log;
            log.read_from({event["log"], arena});
            std::vector<std::string> found;
            for (const TokenTransfer& transfer : token_transfers(log)) {
                EXPECT_EQ(transfer.standard, contract == "weth" ? "erc20" : contract);
                if (transfer.operator_address) found.push_back(to_hex(*transfer.operator_address));
                found.insert(found.end(), {to_hex(transfer.from), to_hex(transfer.to)});
                if (transfer.token_id) found.push_back(transfer.token_id->to_decimal());
                if (transfer.standard != "erc721") found.push_back(transfer.amount.to_decimal());
                ++transfers_seen;
            }
            std::vector<std::string> arguments;
            if (event["event"].text().starts_with("Transfer")) {
                for (const Json& value : event["args"].members()) arguments.push_back(to_lower(value.text()));
            }
            EXPECT_EQ(found, arguments) << event.compact();
        }
    }
    EXPECT_EQ(transfers_seen, 48);
}

TEST(Recorded, ProvidersErrorsAreToldApart) {
    SKIP_WITHOUT_CHAIN_DATA();
    const std::map<std::string, RpcFault> faults{
        {"erigon-block-not-found.json", RpcFault::not_found},
        {"ethkit-unknown-block.json", RpcFault::not_found},
        {"nitro-invalid-argument.json", RpcFault::bad_params},
        {"nodereal-cups-limit.json", RpcFault::rate_limited},
        {"quicknode-rate-limit.error-object.json", RpcFault::rate_limited},
        {"rate-limited-retry-after.error-object.json", RpcFault::rate_limited},
        {"too-many-requests-429.error-object.json", RpcFault::rate_limited},
        {"websocket-concurrency-limit.error-object.json", RpcFault::rate_limited},
    };
    for (const auto& [file, fault] : faults) {
        const JsonDocument document(test::recorded("execution/errors/" + file));
        const Json error = document.root().find("error").value_or(document.root());
        EXPECT_EQ(classify(std::stoll(error["code"].compact()), error.compact()), fault) << file;
    }
}

TEST(Rules, ExcusesEndAtTheirFork) {
    EXPECT_EQ(Chain{1}.rules_at(4'369'999).receipts_have_status, false);
    EXPECT_EQ(Chain{1}.rules_at(4'370'000).receipts_have_status, true);
    EXPECT_FALSE(Chain{10}.rules_at(105'235'062).strict);
    EXPECT_TRUE(Chain{10}.rules_at(105'235'063).strict);
    EXPECT_TRUE(Chain{137}.rules_at(16).made_up_state_sync);
    EXPECT_FALSE(Chain{137}.rules_at(17).made_up_state_sync);
    EXPECT_FALSE(Chain{137}.rules_at(16).typed_state_sync);
    EXPECT_FALSE(Chain{strict_chain.id}.rules_at(0).strict);
}

}  // namespace
}  // namespace chainkeep::execution
