#include "node/logs/headers.hpp"

#include "node/execution_api.hpp"
#include "node/rpc_calls.hpp"

namespace chainkeep {

const execution::BriefHeader& Headers::at(Position number) {
    fetch({number});
    return known_.at(number);
}

void Headers::fetch(const std::vector<Position>& numbers) {
    const auto is_lacking = [&](Position number) { return !known_.contains(number); };
    // A node that is busy may answer only a part, so any progress starts the time for retries again.
    for (auto next = numbers.begin(); (next = std::find_if(next, numbers.end(), is_lacking)) != numbers.end();) {
        route_.retry(fmt::format("the header of block {}", *next), [&] {
            RpcCalls calls(route_);
            std::vector<RpcCalls::Id> ids;
            const size_t most = route_.endpoint().batch_limit() * route_.endpoint().window();
            for (const Position number :
                 std::span(next, numbers.end()) | std::views::filter(is_lacking) | std::views::take(most))
                ids.push_back(calls.add(number, "eth_getBlockByNumber", fmt::format(R"(["{:#x}",false])", number)));
            for (const RpcCalls::Id& id : ids) {
                while (!calls.is_answered(id)) calls.exchange(Wait::for_a_reply);
                add(header_numbered(calls.take(id), id.first, chain_));
            }
        });
    }
}

void Headers::check_links(Range range) {
    fetch(std::views::iota(range.begin, range.end) | std::ranges::to<std::vector>());
    for (Position number = range.begin + 1; number < range.end; ++number) {
        if (at(number).link.parent != at(number - 1).link.hash)
            throw BadData("the blocks before and from {} do not link", number);
    }
}

bool Headers::fix_times_between(Position first, Position last) const {
    const int64_t seconds = known_.at(last).time.unix_seconds - known_.at(first).time.unix_seconds;
    return known_.at(first).is_in_a_slot &&
           seconds == chain_.slot_seconds().value() * static_cast<int64_t>(last - first);
}

void Headers::date(execution::LogsByBlock& blocks, Position last) {
    const Timestamp latest = at(last).time;
    std::vector<Position> undated;
    for (const auto& [number, block] : blocks) {
        if (!block.time || *block.time > latest) undated.push_back(number);
    }
    fetch(chain_.slot_seconds() && !undated.empty() ? std::vector{undated.front()} : undated);

    // Each round dates what lies between two headers that fix it, and asks for the middle one of every other stretch.
    const auto stretch_of = [&](Position number) { return std::prev(known_.upper_bound(number)); };
    while (!undated.empty()) {
        std::erase_if(undated, [&](Position number) {
            const auto before = stretch_of(number);
            const auto distance = static_cast<int64_t>(number - before->first);
            if (distance > 0 && !fix_times_between(before->first, std::next(before)->first)) return false;
            blocks.at(number).time =
                Timestamp{before->second.time.unix_seconds + distance * chain_.slot_seconds().value_or(0)};
            return true;
        });
        std::vector<Position> middles;
        for (const auto stretch : undated | std::views::chunk_by([&](Position one, Position next) {
                                      return stretch_of(one) == stretch_of(next);
                                  }))
            middles.push_back(stretch[std::ssize(stretch) / 2]);
        fetch(middles);
    }
    for (const auto& [number, header] : known_) {
        const auto block = blocks.find(number);
        if (block != blocks.end() && (block->second.hash != header.link.hash || block->second.time != header.time))
            throw BadData("the logs of block {} have another hash or time than its header", number);
    }
}

}  // namespace chainkeep
