#include "node/retry.hpp"
#include "node/url.hpp"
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

}  // namespace
}  // namespace chainkeep
