#include "node/dataset_fetch.hpp"

#include <fmt/ranges.h>

#include "codec/text.hpp"

namespace chainkeep {
namespace {

using consensus::NotKept;

/// A node may have to replay blocks for minutes to rebuild an old state.
constexpr uint32_t state_patience = 10;

Query query_of(const consensus::Request& request) {
    Query query{request.path, {"Accept: application/json", "Expect:"}, request.body};
    if (!request.body.empty()) query.headers.emplace_back("Content-Type: application/json");
    query.patience = state_patience;
    return query;
}

/// Nodes have no one way to say that they lack a route, a state or a blob. One that holds too few columns to rebuild
/// a blob may even say 500.
bool says_it_lacks_that(const HttpReply& reply) {
    if (reply.status == 404 || reply.status == 405 || reply.status == 410 || reply.status == 501) return true;
    const std::string words = to_lower(reply.body);
    return (reply.status == 400 || reply.status == 500) &&
           (words.contains("column") || words.contains("custod") || words.contains("pruned"));
}

}  // namespace

DatasetFetch::DatasetFetch(Route& route, const consensus::Dataset& dataset,
                           std::span<const consensus::Subject> subjects)
    : route_(route),
      dataset_(dataset),
      subjects_(subjects),
      // Each of these costs a node far more than a block does.
      prefetcher_(
          route, subjects.size(),
          [this](size_t index) { return query_of(dataset_.requests(subjects_[index]).front()); }, /*most_ahead=*/2) {}

HttpReply DatasetFetch::start(const consensus::Request& request, std::optional<Transfer>& stream) const {
    Query query = query_of(request);
    query.is_stream = dataset_.streamed.read != nullptr;
    Transfer transfer = route_.send(query);
    if (query.is_stream) {
        for (Transfer::advance_all(route_.stop()); !transfer.done() && transfer.status() != 200;
             Transfer::advance_all(route_.stop()))
            Transfer::wait_for_any();
        if (!transfer.done()) {
            stream.emplace(std::move(transfer));
            return {.status = 200};
        }
    }
    return route_.endpoint().receive(std::move(transfer), route_.stop());
}

DatasetFetch::Opened DatasetFetch::open(size_t index) {
    const std::vector<consensus::Request> requests = dataset_.requests(subjects_[index]);
    std::optional<std::string> lacking;
    HttpReply reply;
    for (const consensus::Request& request : requests) {
        std::optional<Transfer> stream;
        reply = &request == &requests.front() && dataset_.streamed.read == nullptr ? prefetcher_.take(index)
                                                                                   : start(request, stream);
        if (reply.status == 200) return {std::move(reply.body), std::move(stream)};
        if (!lacking && says_it_lacks_that(reply)) lacking = route_.endpoint().describe(reply);
        if (!lacking && reply.status != 400) break;
    }
    // A failure of the last way outweighs a 404 of the first, which may only mean that the node has no such route.
    if (lacking && (says_it_lacks_that(reply) || reply.status == 400)) throw NotKept("{}", *lacking);
    route_.endpoint().reject(reply);
}

void DatasetFetch::fetch(size_t index, const Feed& feed) {
    const std::string what = fmt::format("{} for slot {}", dataset_.info.name, subjects_[index].position);
    std::optional<Opened> opened;
    for (size_t lacking = 1; !opened; ++lacking) {
        try {
            opened.emplace(route_.retry(what, [&] { return open(index); }));
        } catch (const NotKept&) {
            if (lacking == route_.endpoint_count()) throw;
            route_.next_endpoint();
        }
    }
    feed(opened->first_bytes);
    if (!opened->rest) return;
    for (Transfer& stream = *opened->rest; !stream.done();) {
        Transfer::advance_all(route_.stop());
        const std::string bytes = stream.take_received();
        bytes.empty() && !stream.done() ? Transfer::wait_for_any() : feed(bytes);
    }
    const HttpReply end = opened->rest->wait(route_.stop());
    if (!end.failure.empty())
        throw Retryable("cannot get {} from {}: {}", what, route_.endpoint().url().label(), end.failure);
    feed(end.body);
}

std::map<consensus::BlsPubkey, uint64_t> look_up_validators(Route& route,
                                                            const std::vector<consensus::BlsPubkey>& pubkeys) {
    std::vector<std::string> ids;
    ids.reserve(pubkeys.size());
    for (const auto& pubkey : pubkeys) ids.push_back(json_string(to_hex(pubkey)));
    const Query query =
        query_of({"/eth/v1/beacon/states/head/validators", fmt::format(R"({{"ids":[{}]}})", fmt::join(ids, ","))});
    return route.retry("the indexes of --validators", [&] {
        const HttpReply reply = route.ask(query);
        if (reply.status != 200) route.endpoint().reject(reply);
        const JsonDocument document(reply.body);
        std::map<consensus::BlsPubkey, uint64_t> indexes;
        for (const Json& item : document.root()["data"].items())
            indexes.emplace(item["validator"].read("pubkey", from_hex<48>), item.read("index", parse_uint64));
        return indexes;
    });
}

}  // namespace chainkeep
