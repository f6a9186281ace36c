#include "node/dataset_fetch.hpp"

namespace chainkeep {

Query state_query(const Request& request) {
    Query query{request.path, {"Accept: application/json", "Expect:"}, request.body};
    if (!request.body.empty()) query.headers.emplace_back("Content-Type: application/json");
    query.needs_state = true;
    return query;
}

DatasetFetch::DatasetFetch(BeaconNodes& nodes, Route& route, const Asker& loader, QuestionSpan questions)
    : nodes_(nodes),
      route_(route),
      loader_(loader),
      questions_(questions),
      // Each of these costs a node far more than a block does, and one that may be repeated may not be needed.
      prefetcher_(
          route, questions.size(), [this](size_t index) { return query_of(questions_[index]->requests().front()); },
          /*most_ahead=*/loader.replies.may_repeat ? 1 : 2) {}

Query DatasetFetch::query_of(const Request& request) const {
    Query query = state_query(request);
    query.needs_state = loader_.replies.needs_state;
    query.is_stream = loader_.replies.is_streamed;
    return query;
}

/// A status that says "not now" is given like any other, as some nodes mean more by it.
DatasetFetch::Answer DatasetFetch::ask(const Request& request, std::optional<size_t> prefetched) {
    const Query query = query_of(request);
    try {
        if (prefetched && !query.is_stream) return {prefetcher_.take(*prefetched)};
        Transfer transfer = route_.send(query);
        if (query.is_stream) {
            for (Transfer::advance_all(route_.stop()); !transfer.done() && transfer.status() != 200;
                 Transfer::advance_all(route_.stop()))
                Transfer::wait_for_any();
            if (!transfer.done()) return {{.status = 200}, std::move(transfer)};
        }
        return {route_.endpoint().receive(std::move(transfer), route_.stop())};
    } catch (NotNow& refusal) {
        return {std::move(refusal.reply)};
    }
}

/// Settles what a refusal leaves open, which may bring the reply after all.
BeaconFault DatasetFetch::fault_of(const Request& request, size_t index, Answer& answer) {
    const auto classify = [&] { return classify_beacon(request.path, answer.reply.status, answer.reply.body); };
    if (classify() != BeaconFault::missing_or_busy) return classify();
    const Question& question = *questions_[index];
    const Position newest = cell_of(route_.view().head.position, loader_.unit).begin;
    if (newest <= question.position() || ask(question.request_at(newest), {}).reply.status != 200)
        return BeaconFault::passing;
    answer.reply = ask(request, {}).reply;
    return classify() == BeaconFault::missing_or_busy ? BeaconFault::missing : classify();
}

DatasetFetch::Opened DatasetFetch::open(size_t index) {
    if (loader_.replies.needs_state && questions_[index]->position() < route_.view().settled_end())
        nodes_.give_way(route_);
    const std::vector<Request> requests = questions_[index]->requests();
    std::optional<std::string> lacking;
    for (const Request& request : requests) {
        Answer answer = ask(request, &request == &requests.front() ? std::optional(index) : std::nullopt);
        const BeaconFault fault = answer.reply.status == 200 ? BeaconFault::passing : fault_of(request, index, answer);
        if (answer.reply.status == 200) return {std::move(answer.reply.body), std::move(answer.stream)};
        if (!lacking && fault == BeaconFault::missing) lacking = route_.endpoint().describe(answer.reply);
        // A failure of a later way outweighs a 404 of the first, which may only mean that the node has no such route.
        if (fault == BeaconFault::passing || (!lacking && &request == &requests.back()))
            route_.endpoint().reject(answer.reply);
    }
    throw NotKept("{}", *lacking);
}

DatasetFetch::Opened DatasetFetch::open_anywhere(size_t index, std::string_view what) {
    for (route_.unskip();;) {
        try {
            return route_.retry(what, [&] { return open(index); });
        } catch (const NotKept&) {
            if (route_.skip_endpoint()) continue;
            // One refusal may be a balancer's lagging backend.
            if (std::exchange(has_asked_twice_, true)) throw;
            route_.unskip();
        }
    }
}

void DatasetFetch::fetch(size_t index, const Replies::Feed& feed) {
    const std::string what = fmt::format("{} for slot {}", loader_.name, questions_[index]->position());
    Opened opened = open_anywhere(index, what);
    feed(opened.first_bytes);
    if (opened.rest) route_.read_rest(*opened.rest, what, feed);
}

}  // namespace chainkeep
