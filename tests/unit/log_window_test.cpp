#include <gmock/gmock.h>

#include "node/logs/window.hpp"

namespace chainkeep {
namespace {

TEST(LogRefusals, AreToldFromRateLimitsWhateverTheirCode) {
    const std::vector<std::tuple<int64_t, std::string_view, RpcFault>> refusals{
        {-32602, "Log response size exceeded. You can make requests with up to a 2K block range", RpcFault::too_many},
        {-32600, "You can make eth_getLogs requests with up to a 500 block range", RpcFault::too_wide},
        {-32005, "query returned more than 10000 results. Try with this block range [0x1, 0x2]", RpcFault::too_many},
        {-32602, "range 20000 exceeds limit of 10000", RpcFault::too_wide},
        {413, "eth_getLogs is limited to a 10,000 range", RpcFault::too_wide},
        {-32600, "block range is too wide", RpcFault::too_wide},
        {-32047, "Invalid eth_getLogs request. Max range: 800", RpcFault::too_wide},
        {35, "ranges over 10000 blocks are not supported on freetier", RpcFault::too_wide},
        {-32602, "query exceeds max results 20000, retry with the range 1-5", RpcFault::too_many},
        {-32005, "Too many logs requested. Max logs per response is 20000.", RpcFault::too_many},
        {-32005, "Requested range exceeds maximum RPC range limit", RpcFault::too_wide},
        {-32005, "daily request count exceeded, request rate limited", RpcFault::rate_limited},
    };
    for (const auto& [code, words, fault] : refusals) EXPECT_EQ(classify(code, words), fault) << words;
}

/// The calls that it takes to get through `blocks`, from a node with these limits.
size_t calls_for(LogWindow& window, uint64_t blocks, uint64_t most_blocks, std::string_view words,
                 uint64_t logs_a_block = 0, uint64_t most_logs = no_end) {
    size_t calls = 0;
    for (; blocks > 0; ++calls) {
        const uint64_t asked = std::min(blocks, window.blocks());
        if (asked > most_blocks || asked * logs_a_block > most_logs) {
            window.note_refused(asked, asked > most_blocks ? RpcFault::too_wide : RpcFault::too_many, words);
            continue;
        }
        window.note_served(asked, asked * logs_a_block);
        blocks -= asked;
    }
    return calls;
}

TEST(LogWindow, TakesALimitThatIsStated) {
    LogWindow window;
    EXPECT_LT(calls_for(window, 20'000'000, 10'000,
                        R"(HTTP 413 {"id":17,"error":{"code":35,"message":"limited to a 10,000 range"}})"),
              2020);
}

TEST(LogWindow, FindsALimitThatIsNotStated) {
    LogWindow window;
    EXPECT_LT(calls_for(window, 3'000'000, 3000, "block range is too wide"), 1120);
}

TEST(LogWindow, StaysNearALimitOnLogs) {
    LogWindow window;
    EXPECT_LT(calls_for(window, 1'000'000, no_end, "", 20, 10'000), 2000 * 3 / 2);
}

TEST(LogWindow, WidensAgainWhenALimitIsLifted) {
    LogWindow window;
    calls_for(window, 200, 10, "up to a 10 block range");
    EXPECT_LT(calls_for(window, 10'000'000, no_end, ""), 100);
}

}  // namespace
}  // namespace chainkeep
