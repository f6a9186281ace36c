#include "net/retry.hpp"
#include "net/url.hpp"
#include "node/adaptive.hpp"
#include "node/beacon_error.hpp"
#include "node/gate.hpp"
#include "node/rpc_error.hpp"
#include "support.hpp"

namespace chainkeep {
namespace {

TEST(NodeUrl, KeepsItsPathAndQueryForRequestsAndOutOfItsLabel) {
    NodeUrl url("https://user:hunter2@node.example:8443/v3/SECRET/?token=T0KEN", "--beacon");
    url.add_query("apiKey", "a b&c");
    EXPECT_EQ(url.label(), "https://node.example:8443");
    EXPECT_EQ(url.with_path("/eth/x"),
              "https://user:hunter2@node.example:8443/v3/SECRET/eth/x?token=T0KEN&apiKey=a%20b%26c");
    EXPECT_EQ(url.quote("no route /v3/SECRET/eth/x?T0KEN, key a b&c, hunter2"),
              "no route /v3/***/eth/x?***, key ***, ***");
    EXPECT_EQ(NodeUrl(" localhost:5052 ", "--beacon").with_path("/eth"), "http://localhost:5052/eth");
}

TEST(NodeUrl, IsRefusedUnlessItIsHttp) {
    EXPECT_REFUSED(NodeUrl("ws://localhost:8546", "--rpc"), UsageError, "--rpc must start with http:// or https://");
    EXPECT_REFUSED(NodeUrl("http://localhost:port", "--beacon"), UsageError, "--beacon is not a URL");
}

TEST(NodeUrl, InAMessageLosesAllButItsHost) {
    EXPECT_EQ(without_url_secrets("'https://u:p@host:1/key?k=v' and http://other/key too"),
              "'https://host:1' and http://other too");
}

TEST(Retry, BacksOffByDoublingUpToACap) {
    EXPECT_DOUBLE_EQ(backoff_seconds(4, 1), 2 * backoff_seconds(3, 1));
    EXPECT_DOUBLE_EQ(backoff_seconds(4, 0), backoff_seconds(4, 1) / 2);
    EXPECT_DOUBLE_EQ(backoff_seconds(5000, 1), 10);
}

TEST(Retry, WithNoTimeStillTriesEachEndpointOnce) {
    Retry retry({}, 3);
    retry.after_failure("first");
    retry.after_failure("second");
    EXPECT_REFUSED(retry.after_failure("third"), GaveUp, "third");
}

TEST(Retry, GivesUpRatherThanWaitPastItsLimit) {
    EXPECT_REFUSED(Retry({.retry_seconds = 60}, 1).after_failure("busy", 3600), GaveUp, "busy");
}

TEST(Gate, HasOnlySoManyPlaces) {
    Gate gate(2);
    const Gate::Pass first = gate.enter({});
    Gate::Pass second = gate.try_enter();
    EXPECT_TRUE(second);
    EXPECT_FALSE(gate.try_enter());
    second.reset();
    EXPECT_TRUE(gate.try_enter());
}

TEST(Feature, OutlivesARefusalAndIsTriedAgainAfterMany) {
    Feature feature;
    feature.note_refused();
    EXPECT_TRUE(feature.is_worth_trying());
    size_t tries = 0;
    for (size_t wanted = 0; wanted < 10'000; ++wanted) {
        if (!feature.is_worth_trying()) continue;
        ++tries;
        feature.note_refused();
    }
    EXPECT_THAT(tries, testing::AllOf(testing::Gt(10), testing::Lt(100)));
    feature.note_served();
    EXPECT_TRUE(feature.is_worth_trying());
}

TEST(BatchLimit, ComesBackSoonAfterAFaultAndSlowlyAfterARefusal) {
    const auto after_ten_batches = [](BatchLimit::Outcome failed) {
        BatchLimit limit;
        limit.note(10, failed);
        for (int batch = 0; batch < 10; ++batch) limit.note(limit.calls(), BatchLimit::Outcome::taken);
        return limit.calls();
    };
    EXPECT_EQ(after_ten_batches(BatchLimit::Outcome::failed), 100);
    EXPECT_LT(after_ten_batches(BatchLimit::Outcome::too_large), 10);
}

TEST(BeaconError, TellsAMissingStateFromAFault) {
    const std::string_view rewards = "/eth/v1/beacon/rewards/blocks/1";
    const std::string_view duties = "/eth/v1/validator/duties/proposer/1";
    EXPECT_EQ(classify_beacon(rewards, 500, "Pre-state is unavailable"), BeaconFault::missing);
    EXPECT_EQ(classify_beacon(rewards, 500, "Internal error"), BeaconFault::passing);
    EXPECT_EQ(classify_beacon(rewards, 503, ""), BeaconFault::passing);
    EXPECT_EQ(classify_beacon(duties, 503, ""), BeaconFault::missing_or_busy);
    EXPECT_EQ(classify_beacon(duties, 503, "<html>No backend</html>"), BeaconFault::passing);
}

TEST(RpcError, TellsAChainWithoutFinalityFromOneThatAwaitsIt) {
    const auto refuses = [](int64_t code, std::string_view words) {
        return refuses_finalized_tag(classify(code, words), words);
    };
    EXPECT_TRUE(refuses(-32602, "invalid argument 0: hex string without 0x prefix"));
    EXPECT_TRUE(refuses(-32000, "'finalized' tag not supported on pre-merge network"));
    EXPECT_FALSE(refuses(-32000, "finalized block not found"));
    EXPECT_FALSE(refuses(-39001, "Unknown block"));
    EXPECT_FALSE(refuses(-32603, "internal error"));
}

}  // namespace
}  // namespace chainkeep
