#include "contracts/event_fetch.hpp"

#include "base/finishing.hpp"
#include "base/log.hpp"
#include "contracts/stored_logs.hpp"
#include "engine/run/chain_jobs.hpp"
#include "engine/run/sparse_chain.hpp"

namespace chainkeep {
namespace {

using execution::BlockLogs;
using execution::EventLog;
using execution::LogFilter;
using execution::LogsByBlock;
using execution::Selector;
using execution::Sharing;

/// A job is committed once it has taken this long or has this many logs, which bounds what a kill loses.
constexpr double seconds_a_job = 10;
constexpr size_t logs_a_job = 500'000;
/// A step's logs are all in memory.
constexpr uint64_t blocks_a_step_of_receipts = 200;
constexpr uint64_t logs_a_stored_step = 30'000;
constexpr uint64_t widest_stored_step = 100'000;
constexpr double seconds_to_await_blocks = 3;

Range first_of(Range range, uint64_t size) {
    return range.clip({0, range.begin + size});
}

RangeSet blocks_in(StateReader& store) {
    return store.coverage().completed(execution::blocks_info().name, Stage::transform);
}

}  // namespace

EventFetch::EventFetch(EventSource& source, const Order& order, execution::Children* children, size_t attempt,
                       const RetryBudget& budget)
    : source_(source),
      loader_(source.loader_),
      order_(order),
      children_(children),
      attempt_(attempt),
      budget_(budget),
      nodes_(source.endpoints_ ? &source.endpoints_->nodes : nullptr),
      settled_end_(nodes_ != nullptr ? nodes_->view().settled_end() : no_end),
      stored_blocks_(blocks_in(source.store_)) {}

Doubt EventFetch::run(const RecordVisitor& visit) {
    const double deadline = steady_seconds() + seconds_a_job;
    const uint64_t chunk_size = loader_.info().chunk_size(source_.store_.chunk_size());
    Doubt done{{order_.range.begin, order_.range.begin}};
    for (Position& next = done.range.end; next < order_.range.end;) {
        const bool may_stop = order_.may_stop_early && !done.range.empty();
        if (may_stop && (steady_seconds() > deadline || logs_passed_on_ > logs_a_job)) break;
        // A chunk's row needs the hash of its last block.
        const Position end =
            std::min({order_.range.end, cell_of(next, chunk_size).end, loader_.definitions().next_boundary(next)});
        Step step;
        try {
            throw_if_stopped(budget_.stop);
            step = next_step({next, end});
        } catch (const GaveUp&) {
            if (may_stop) break;
            throw;
        } catch (const Interrupted&) {
            // The steps so far are committed, and the next job meets the stop again.
            if (!may_stop) throw;
            const Finishing finishing;
            if (scan_) scan_->confirm();
            return done;
        }
        const Edges edges = step.found.edges;
        if (!done.range.empty() && edges.parent != done.edges.last)
            throw BadData("the blocks before and from {} do not link", next);
        done.edges = done.range.empty() ? edges : done.edges.then(edges);
        const Range range{next, step.found.blocks.rbegin()->first + 1};
        pass_on(std::move(step), range, visit);
        next = range.end;
    }
    if (scan_) scan_->confirm();
    return done;
}

EventFetch::Step EventFetch::next_step(Range range) {
    const std::vector<LogFilter> filters = filters_for(loader_.definitions().selectors_at(range.begin), Sharing::exact);
    if (auto stored = from_store(range, filters)) return {std::move(*stored)};
    if (nodes_ == nullptr)
        throw GaveUp("the store lacks the logs of block {}, which only a node can give", range.begin);

    const RangeSet stored_later = stored_blocks_.clip({range.begin + 1, range.end});
    if (!stored_later.empty() && !stored_blocks_.contains(range.begin)) range.end = stored_later.front().begin;
    const bool is_settled = range.begin < settled_end_;
    if (is_settled) range.end = std::min(range.end, settled_end_);
    if (is_settled && (filters.empty() || !execution::is_strict(order_.options)) && can_scan())
        return from_get_logs(range);

    range = first_of(range, blocks_a_step_of_receipts);
    const Tie tie = range.end == order_.range.end ? order_.tie : Tie::near;
    return {scan_receipts(*nodes_, filters, range, is_settled ? Skipping::by_bloom : Skipping::none, tie, attempt_,
                          budget_)};
}

/// Whether the store has, or soon comes to have, the nodes' block of that number.
bool EventFetch::awaits_stored_block(Position number) {
    constexpr double poll_seconds = 0.02;
    const bool may_come = source_.blocks_ == Blocks::being_stored && number >= settled_end_;
    if (!may_come && !stored_blocks_.contains(number)) return false;
    std::optional<Link> block = nodes_->view().head;
    if (block->position != number)
        nodes_->read_headers([&](ChainReader& node) { block = node.header_at(number); }, budget_);
    for (const double deadline = steady_seconds() + (may_come ? seconds_to_await_blocks : 0);;
         sleep_seconds(poll_seconds, budget_.stop)) {
        if (stored_hash(source_.store_, number) == block.value().hash) break;
        if (steady_seconds() >= deadline) return false;
    }
    stored_blocks_ = blocks_in(source_.store_);
    return true;
}

std::optional<ScannedLogs> EventFetch::from_store(Range range, const std::vector<LogFilter>& filters) {
    range = first_of(range, source_.stored_step_);
    if (stored_blocks_.contains(range.begin)) {
        range = stored_blocks_.clip(range).front();
    } else if (range.begin < settled_end_) {
        return std::nullopt;
    }
    // Stored blocks link, so the last one shows whether any is an orphan.
    const auto checkpoint = source_.store_.checkpoint(execution::blocks_info().name);
    const Range with_successors{range.begin, range.end + most_loose_orphans};
    const bool is_final = checkpoint && range.end - 1 <= checkpoint->finalized &&
                          stored_blocks_.clip(with_successors) == RangeSet(with_successors);
    if (nodes_ != nullptr && !is_final && !awaits_stored_block(range.end - 1)) return std::nullopt;

    auto stored = read_stored_logs(source_.store_, filters, range, settled_end_);
    if (stored && range.size() == source_.stored_step_) {
        range.end = stored->blocks.rbegin()->first + 1;
        const uint64_t fitting = range.size() * logs_a_stored_step / (count_logs(stored->blocks) + 1);
        source_.stored_step_ = std::clamp<uint64_t>(fitting, 1, std::min(4 * range.size(), widest_stored_step));
    }
    return stored;
}

bool EventFetch::can_scan() {
    if (scan_ || has_no_usable_endpoint_) return scan_.has_value();
    const auto usable = source_.endpoints_->usable();
    has_no_usable_endpoint_ = usable.empty();
    if (usable.empty()) return false;
    try {
        const Range settled = order_.range.clip({0, settled_end_});
        scan_.emplace(
            *source_.endpoints_,
            nodes_->route_among([&](const Endpoint& one) { return usable.contains(&one); }, settled, attempt_, budget_),
            order_.part_of);
    } catch (const Retryable& absence) {
        // Only endpoints that cannot be asked for logs may have these blocks for now.
        if (usable.size() == nodes_->endpoint_count()) throw;
        log::info("taking logs from receipts, as among the endpoints that give logs {}", absence.what());
        has_no_usable_endpoint_ = true;
    }
    return scan_.has_value();
}

EventFetch::Step EventFetch::from_get_logs(Range range) {
    std::vector<Selector> wanted = loader_.definitions().selectors_at(range.begin);
    if (order_.kept) {
        const execution::Definitions& older = loader_.definitions_of(*order_.kept);
        range.end = std::min(range.end, older.next_boundary(range.begin));
        wanted = subtract(std::move(wanted), older.selectors_at(range.begin));
    }

    Headers& headers = scan_->headers();
    headers.forget_before(back_from(range.begin, 1));

    asked_end_ = 0;
    LogsByBlock found;
    const auto of_children =
        std::ranges::stable_partition(wanted, [](const Selector& one) { return one.emitters.children_of.empty(); });
    ask({wanted.begin(), of_children.begin()}, range, found);
    if (children_ != nullptr) ask_about_children({of_children.begin(), of_children.end()}, range, found);
    if (range.end < asked_end_) {
        source_.scan_step_ = range.size();
    } else if (range.size() == source_.scan_step_) {
        source_.scan_step_ = 2 * range.size();
    }
    for (BlockLogs& block : found | std::views::values) drop_unwanted(block);
    std::erase_if(found, [](const auto& block) { return block.second.logs.empty(); });

    // Orphans are still served only near the head. There, one must not come to vouch for the stored block before it.
    if (range.begin == order_.range.begin && range.begin + ChainView::deepest_reorg > settled_end_)
        headers.check_links({range.begin, std::min(range.begin + std::to_underlying(Tie::firm), nodes_->view().end())});
    const Hash parent = headers.parent_of(range.begin);
    const Hash last = headers.at(range.end - 1).link.hash;
    merge_into(found, {range.end - 1, last});
    headers.date(found, range.end - 1);
    return {{std::move(found), {parent, last}}, order_.kept.has_value()};
}

void EventFetch::ask(const std::vector<Selector>& selectors, Range& range, LogsByBlock& found) {
    if (selectors.empty()) return;
    const std::vector<LogFilter> filters = filters_for(selectors, source_.sharing_);
    range = first_of(range, std::min(scan_->step(filters), source_.scan_step_.load()));
    asked_end_ = std::max(asked_end_, range.end);
    LogsByBlock answer = scan_->ask(filters, range);
    found.erase(found.lower_bound(range.end), found.end());
    constexpr size_t least_surplus = 1000;
    if (const size_t count = count_logs(answer); count > least_surplus && selectors.size() > 1) {
        const std::vector<LogFilter> exact = filters_for(selectors, Sharing::exact);
        const auto logs = answer | std::views::values | std::views::transform(&BlockLogs::logs) | std::views::join;
        size_t surplus = 0;
        for (const EventLog& log : auto(logs)) surplus += passes_any(exact, log) ? 0 : 1;
        if (surplus > count / 5) source_.sharing_ = Sharing::exact;
    }
    for (BlockLogs& block : answer | std::views::values) merge_into(found, std::move(block));
}

/// Asks about the children that are known, and again for as long as the answers announce more.
void EventFetch::ask_about_children(const std::vector<Selector>& selectors, Range& range, LogsByBlock& found) {
    constexpr size_t most_children_named = 1000;
    const std::vector<LogFilter> announcements = loader_.definitions().factory_filters();
    visit_kept(range, [&](BlockLogs& block) {
        std::erase_if(block.logs, [&](const EventLog& log) { return !passes_any(announcements, log); });
        if (!block.logs.empty()) merge_into(found, std::move(block));
    });
    for (std::vector<size_t> asked(selectors.size());;) {
        learn_children(found);
        std::vector<Selector> round;
        for (auto [selector, count] : std::views::zip(selectors, asked)) {
            const std::string& contract = selector.emitters.children_of;
            if (count > most_children_named || count == children_->count(contract)) continue;
            count = children_->count(contract);
            round.emplace_back(selector).emitters = {count > most_children_named ? std::vector<Address>()
                                                                                 : children_->addresses(contract)};
        }
        if (round.empty()) return;
        ask(round, range, found);
    }
}

void EventFetch::visit_kept(Range range, const std::function<void(BlockLogs&)>& visit) const {
    if (!order_.kept || range.empty()) return;
    const RecordVisitor each = [&](Record& record) { visit(dynamic_cast<execution::EventsRecord&>(record).block); };
    try {
        replay_sparse(source_.store_, loader_, range, each, budget_.stop);
    } catch (const BadData& damage) {
        throw KeptDamaged("{}", damage.what());
    } catch (const Unreadable& damage) {
        throw KeptDamaged("{}", damage.cause);
    }
}

void EventFetch::learn_children(LogsByBlock& blocks) {
    if (children_ == nullptr) return;
    for (BlockLogs& block : blocks | std::views::values) children_->learn_from(block, loader_.matcher());
}

void EventFetch::drop_unwanted(BlockLogs& block) const {
    if (children_ != nullptr) children_->mark(block);
    std::erase_if(block.logs, [&](const EventLog& log) { return !loader_.matcher().wants(block.number, log); });
}

void EventFetch::pass_on(Step step, Range range, const RecordVisitor& visit) {
    LogsByBlock& fetched = step.found.blocks;
    learn_children(fetched);
    const auto pass_on_before = [&](Position end) {
        while (!fetched.empty() && fetched.begin()->first < end) {
            execution::EventsRecord record(loader_, std::move(fetched.extract(fetched.begin()).mapped()));
            drop_unwanted(record.block);
            logs_passed_on_ += record.block.logs.size();
            if (!record.block.logs.empty() || record.block.number >= std::min(settled_end_, range.end - 1))
                visit(record);
        }
    };
    visit_kept(step.adds_to_kept ? range : Range(), [&](BlockLogs& kept) {
        const Position number = kept.number;
        merge_into(fetched, std::move(kept));
        pass_on_before(number + 1);
    });
    pass_on_before(no_end);
}

}  // namespace chainkeep
