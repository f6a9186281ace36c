#include "node/logs/log_scan.hpp"

#include <bit>

#include "node/logs/receipt_scan.hpp"
#include "source/sparse_source.hpp"

namespace chainkeep {
namespace {

using execution::BlockLogs;
using execution::EventLog;
using execution::LogFilter;
using execution::LogsByBlock;

constexpr int bad_replies_to_distrust = 3;
constexpr size_t most_logs_held = 50'000;

/// Nodes that cut a reply short without a word do so at such counts.
bool is_round(size_t count) {
    return count == 100 || (count > 0 && count % 500 == 0) || (count >= 256 && std::has_single_bit(count));
}

BlockLogs passing(BlockLogs block, const LogFilter& filter) {
    std::erase_if(block.logs, [&](const EventLog& log) { return !filter.passes(log); });
    return block;
}

/// How what `filter` has found of a block differs from its receipts.
std::optional<std::string> difference(const BlockLogs& receipts, const LogsByBlock& found, const LogFilter& filter) {
    const BlockLogs wanted = passing(receipts, filter);
    const auto block = found.find(receipts.number);
    const BlockLogs given = block == found.end() ? BlockLogs() : passing(block->second, filter);
    if (given.logs.size() != wanted.logs.size())
        return fmt::format("it gave {} logs of block {}, whose receipts have {}", given.logs.size(), wanted.number,
                           wanted.logs.size());
    const bool is_same_block = given.hash == wanted.hash && (!given.time || given.time == wanted.time);
    if (given.logs.empty() || (is_same_block && std::ranges::equal(given.logs, wanted.logs, &EventLog::is_same_as)))
        return std::nullopt;
    return fmt::format("its logs of block {} are not those of the receipts", wanted.number);
}

}  // namespace

void LogScan::Asking::take(const LogQuery& query, LogsByBlock blocks) {
    logs += count_logs(blocks);
    for (BlockLogs& block : blocks | std::views::values) {
        if (!block.logs.empty()) merge_into(found, std::move(block));
    }
    left.at(query.filter - filters.data()).remove(query.range);
}

Position LogScan::Asking::answered_end() const {
    Position end = no_end;
    for (const RangeSet& ranges : left) end = ranges.empty() ? end : std::min(end, ranges.front().begin);
    return end;
}

uint64_t LogScan::step(const std::vector<LogFilter>& filters) const {
    uint64_t blocks = 1;
    for (const LogFilter& filter : filters)
        blocks = std::max(blocks, lessons().window(filter).blocks() * lessons().window(filter).at_once());
    return blocks;
}

LogsByBlock LogScan::ask(const std::vector<LogFilter>& filters, Range& range) {
    if (filters.empty()) return {};
    Asking asking{filters, std::vector(filters.size(), RangeSet(range))};
    while (asking.answered_end() < range.end &&
           (asking.logs < most_logs_held || asking.answered_end() == range.begin)) {
        size_t tries = 0;
        route_.retry(fmt::format("the logs of {}", describe(Layer::execution, range)), [&] {
            // A window that is too wide may end in a time-out, or in words that we take for a rate limit.
            if (++tries > 2)
                std::ranges::for_each(filters,
                                      [&](const LogFilter& filter) { lessons().window(filter).note_failed(); });
            ask_once(asking);
        });
        for (const LogQuery& query : std::exchange(asking.crowded, {}))
            asking.take(query, scan_receipts(endpoints_.nodes, {*query.filter}, query.range, Skipping::none, Tie::firm,
                                             0, route_.budget())
                                   .blocks);
    }
    range.end = std::min(range.end, asking.answered_end());
    asking.found.erase(asking.found.lower_bound(range.end), asking.found.end());
    const Sampler::Answers answers{range,
                                   whole_,
                                   filters.front().events.front(),
                                   asking.found,
                                   asking.calls,
                                   std::exchange(must_sample_, false),
                                   range.end >= std::min(whole_.end, endpoints_.nodes.view().settled_end()),
                                   std::exchange(searched_in_vain_, 0)};
    for (const Sampler::Search& search : endpoints_.sampler.choose(answers)) {
        const BlockLogs receipts = logs_from_receipts(endpoints_.nodes, route_, block_with_any_log(asking, search));
        check_sample(asking, receipts);
        if (receipts.logs.empty() && search.size() == range.size())
            searched_in_vain_ = answers.searched_in_vain + range.size();
    }
    return std::move(asking.found);
}

std::vector<LogQuery> LogScan::next_queries(const Asking& asking) const {
    std::vector<LogQuery> queries;
    for (const auto& [filter, all_left] : std::views::zip(asking.filters, asking.left)) {
        const LogWindow& window = lessons().window(filter);
        RangeSet left = all_left;
        for (uint64_t count = window.at_once(); count > 0 && !left.empty(); --count) {
            queries.push_back({&filter, left.front().clip({0, left.front().begin + window.blocks()})});
            left.remove(queries.back().range);
        }
    }
    // The filters go on abreast, and one place in the batch is the header's.
    std::ranges::stable_sort(queries, {}, [](const LogQuery& query) { return query.range.begin; });
    queries.resize(std::min(queries.size(), std::max<size_t>(route_.endpoint().batch_limit() - 1, 1)));
    return queries;
}

void LogScan::ask_once(Asking& asking) {
    if (lessons().is_distrusted) throw StartOver("another worker has found the endpoint wrong");
    asking.crowded.clear();
    const std::vector<LogQuery> queries = next_queries(asking);
    if (queries.empty()) return;
    std::vector<RpcAnswer> answers = send_queries(route_, queries, endpoints_.nodes.chain(), &headers_);
    asking.calls += queries.size() + 1;
    for (auto [query, answer] : std::views::zip(queries, answers)) settle(asking, query, std::move(answer));
}

void LogScan::settle(Asking& asking, const LogQuery& query, RpcAnswer answer) {
    if (answer.fault) return note_refusal(asking, query, answer);
    LogsByBlock logs = read_counting_faults(query, std::move(answer));
    const size_t count = count_logs(logs);
    if (is_round(count) && logs.size() == 1)
        return asking.crowded.push_back({query.filter, {logs.begin()->first, logs.begin()->first + 1}});
    if (is_round(count) && is_cut(query, logs))
        return lessons().window(*query.filter).note_cut(query.range.size(), count);
    lessons().window(*query.filter).note_served(query.range.size(), count);
    asking.take(query, std::move(logs));
    asking.answered.emplace_back(query, &route_.endpoint());
    believed_.insert(&route_.endpoint());
}

void LogScan::note_refusal(Asking& asking, const LogQuery& query, const RpcAnswer& answer) {
    const RpcFault fault = *answer.fault;
    if (fault == RpcFault::pruned) endpoints_.note_unserved(route_.endpoint(), answer.error);
    if (query.range.size() > 1)
        return lessons().window(*query.filter).note_refused(query.range.size(), fault, answer.error);
    if (fault == RpcFault::too_many || fault == RpcFault::too_large) return asking.crowded.push_back(query);
    if (fault == RpcFault::unsupported) endpoints_.note_unserved(route_.endpoint(), answer.error);
    throw Retryable("{}", answer.error);
}

LogsByBlock LogScan::read_counting_faults(const LogQuery& query, RpcAnswer answer) {
    try {
        LogsByBlock logs = read_answer(query, std::move(answer));
        lessons().bad_replies_in_a_row = 0;
        lessons().method.note_served();
        return logs;
    } catch (const BadData& fault) {
        if (++lessons().bad_replies_in_a_row >= bad_replies_to_distrust)
            endpoints_.distrust(route_.endpoint(), fault.what());
        throw;
    }
}

/// A cut drops the logs at one end, so the window is split at its first and last logs, and those ends are asked again.
bool LogScan::is_cut(const LogQuery& query, const LogsByBlock& logs) {
    const size_t count = count_logs(logs);
    if (lessons().window(*query.filter).cuts_at(count)) return true;
    const BlockLogs& first = logs.begin()->second;
    const BlockLogs& last = logs.rbegin()->second;
    std::vector<LogQuery> ends{{query.filter, {last.number, query.range.end}}};
    size_t given = last.logs.size();
    // Few nodes cut the front. One is spared that question where it has answered it before, and no whole block is
    // missing.
    if (lessons().uncut_count != count || first.number > query.range.begin) {
        ends.push_back({query.filter, {query.range.begin, first.number + 1}});
        given += first.logs.size();
    }
    size_t again = 0;
    std::vector<RpcAnswer> answers = send_queries(route_, ends, endpoints_.nodes.chain(), nullptr);
    for (auto [end, answer] : std::views::zip(ends, answers)) again += count_logs(read_answer(end, std::move(answer)));
    if (again < given) throw Retryable("it now gives fewer logs than a moment ago");
    if (again == given) lessons().uncut_count = count;
    return again > given;
}

/// The first block of `search` that has a log, by the node's answer or by its header's bloom. Some chains leave their
/// blooms empty, so failing that it is the first block that has a transaction, or else the very first.
Position LogScan::block_with_any_log(const Asking& asking, const Sampler::Search& search) {
    if (search.size() == 1) return search.front();
    const auto given = std::ranges::find_if(search, [&](Position number) { return asking.found.contains(number); });
    std::optional<Position> best;
    if (given != search.end()) best = *given;
    std::span<const Position> left(search.begin(), given);
    for (size_t size = 1; !left.empty(); size = std::min<size_t>(2 * size, 32)) {
        const auto batch = left | std::views::take(size) | std::ranges::to<std::vector>();
        left = left.subspan(batch.size());
        headers_.fetch(batch);
        for (const Position number : batch) {
            if (headers_.at(number).shows_logs) return number;
            if (!best && headers_.at(number).first_transaction) best = number;
        }
    }
    return best.value_or(search.front());
}

void LogScan::check_sample(const Asking& asking, const BlockLogs& receipts) {
    const Position number = receipts.number;
    for (const auto& [query, endpoint] : asking.answered) {
        const auto fault =
            query.range.contains(number) ? difference(receipts, asking.found, *query.filter) : std::nullopt;
        if (fault) endpoints_.distrust(*endpoint, *fault);
    }
    if (!receipts.logs.empty() && !asking.found.contains(number)) probe(receipts);
}

/// Where wanted logs are rare, no sample has one to miss. But a node without its index misses any other log too.
void LogScan::probe(const BlockLogs& truth) {
    const LogFilter filter{.addresses = {truth.logs.back().address}};
    const LogQuery query{&filter, {truth.number, truth.number + 1}};
    route_.retry(fmt::format("the logs of block {}", truth.number), [&] {
        RpcAnswer answer = std::move(send_queries(route_, {&query, 1}, endpoints_.nodes.chain(), &headers_).front());
        if (answer.fault) return;
        const LogsByBlock logs = read_counting_faults(query, std::move(answer));
        if (const auto fault = is_round(count_logs(logs)) ? std::nullopt : difference(truth, logs, filter))
            endpoints_.distrust(route_.endpoint(), *fault);
    });
}

}  // namespace chainkeep
