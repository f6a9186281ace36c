#include "engine/dataset_job.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "consensus/reply_reader.hpp"
#include "engine/repeated_replies.hpp"
#include "engine/run/backfill.hpp"
#include "engine/run/stored_chain.hpp"
#include "engine/subjects.hpp"
#include "node/dataset_fetch.hpp"

namespace chainkeep {
namespace {

using consensus::NotKept;
using consensus::Subject;

/// A reorg clears what hangs on its orphans, and waits for the claims on it. This stops a worker that outlasted its
/// claim from writing after that.
class Footing {
  public:
    Footing(const DatasetPlan& plan, Range range)
        : store_(plan.store), last_slot_(range.end - plan.dataset.unit(plan.spec) + plan.dataset.reach(plan.spec)) {
        if (last_slot_ < plan.settled_end) return;
        // A missed slot's state hangs on the block before it, and only the block after it proves that it was missed.
        const uint64_t epoch = plan.spec.slots_per_epoch();
        const Position first = std::max(range.begin, plan.settled_end);
        range_ = {back_from(first, epoch), std::max(range.end, last_slot_) + epoch};
        hashes_ = stored_hashes(store_, consensus::blocks_info(), range_);
    }

    /// The last slot that the rows depend on.
    Position last_slot() const { return last_slot_; }

    /// A stored block that fixes the chain up to there, unless finality does.
    std::optional<Link> anchor() const {
        if (hashes_.empty()) return std::nullopt;
        auto found = hashes_.lower_bound(last_slot_);
        if (found == hashes_.end()) --found;
        return Link{found->first, found->second};
    }

    void check() const {
        if (!hashes_.empty() &&
            !std::ranges::includes(stored_hashes(store_, consensus::blocks_info(), range_), hashes_))
            throw StaleBasis();
    }

  private:
    Store& store_;
    Position last_slot_;
    Range range_;
    std::map<Position, Hash> hashes_;
};

/// `get` passes on the reply's bytes.
void read_reply(const std::function<void(const DatasetFetch::Feed&)>& get, const DatasetPlan& plan,
                const Subject& subject, bool keep_raw, Batch& batch) {
    consensus::ReplyReader reader(plan.dataset, subject, keep_raw, batch);
    within(fmt::format("{} for slot {}", plan.dataset.info.name, subject.position), [&] {
        get([&](std::string_view bytes) { reader.feed(bytes); });
        reader.finish();
    });
}

/// Why no node has this subject's reply. Of a large one, only the start is waited for.
std::optional<std::string> lack_of(DatasetFetch& fetch, size_t index, const DatasetPlan& plan, const Subject& subject) {
    struct Begun {};
    try {
        Batch dropped([](const Rows& /*rows*/) {});
        if (plan.dataset.streamed.read != nullptr)
            fetch.fetch(index, [](std::string_view /*bytes*/) { throw Begun(); });
        read_reply(std::bind_front(&DatasetFetch::fetch, &fetch, index), plan, subject, /*keep_raw=*/false, dropped);
    } catch (const NotKept& lack) {
        return lack.what();
    } catch (const Begun&) {
        return std::nullopt;
    } catch (const Retryable&) {
        // It has one, if a bad one: the job will tell.
        return std::nullopt;
    }
    return std::nullopt;
}

}  // namespace

Position DatasetJobs::run(const Job& job, const RetryBudget& budget) const {
    if (job.from == Job::From::node && plan.dataset.asks_a_node()) {
        for (Retry tries(budget, nodes->endpoint_count());;) {
            try {
                return fetch(job, tries.failures(), budget);
            } catch (const Retryable& error) {
                tries.after_failure(error);
            }
        }
    }
    try {
        plan.dataset.asks_a_node() ? replay(job, budget.stop) : derive(job, budget.stop);
        return job.range.end;
    } catch (const BadData& damage) {
        if (job.audit != nullptr) throw;
        if (completed_within(plan.store.spans(plan.dataset.info.name, job.range), job.range) != job.basis)
            throw StaleBasis();
        metrics::note_failed_check();
        if (nodes == nullptr || !plan.dataset.asks_a_node()) throw GaveUp("{}", damage.what());
        log::warning("{}; fetching it again", damage.what());
        return run(
            {.from = Job::From::node, .range = job.range, .scope = widened(job.scope, job.basis), .basis = job.basis},
            budget);
    }
}

Position DatasetJobs::fresh_from() const {
    constexpr uint64_t fresh_slots = 4;
    const Position end = nodes->view().head.position + 1;
    return end - std::min(end, fresh_slots + plan.dataset.reach(plan.spec));
}

Position DatasetJobs::fetch(const Job& job, size_t attempt, const RetryBudget& budget) const {
    const Footing footing(plan, job.range);
    const Subjects subjects(plan, job.range, job.scope);
    RowWriter writer(plan.store, plan.dataset.info, job);
    if (subjects.list.empty()) {
        footing.check();
        writer.commit(job);
        return job.range.end;
    }
    const Route::Check covers = nodes->covering(footing.last_slot(), footing.anchor());
    Route route = nodes->route_to({job.range.begin, footing.last_slot() + 1}, attempt, budget, covers);
    const auto confirm = [&] {
        footing.check();
        nodes->confirm(route.nodes_asked(), budget, covers);
        footing.check();
    };
    std::optional<DatasetFetch> fetch(std::in_place, *nodes, route, plan.dataset, subjects.list);
    RepeatedReplies replies(plan, job, *fetch);
    for (size_t i = 0; i < subjects.list.size(); ++i) {
        const Subject& subject = subjects.list[i];
        try {
            read_reply([&](const DatasetFetch::Feed& feed) { replies.get(i, subject, feed); }, plan, subject,
                       job.scope.raw, writer.batch());
        } catch (const NotKept& lack) {
            if (job.audit != nullptr) throw;
            const Position first = subject.position;
            const Position fresh = fresh_from();
            Position end = job.range.end;
            while (++i < subjects.list.size() && end == job.range.end) {
                const Subject& next = subjects.list[i];
                if (next.position >= fresh || !lack_of(*fetch, i, plan, next)) end = next.position;
            }
            fetch.reset();
            confirm();
            if (first > job.range.begin) writer.commit(job.up_to(first));
            if (first >= fresh)
                throw NotYet("the node has no {} for slot {} yet: {}", plan.dataset.info.name, first, lack.what());
            mark_unavailable({first, end}, lack.what());
            return end;
        }
    }
    confirm();
    writer.commit(job);
    return job.range.end;
}

void DatasetJobs::replay(const Job& job, const std::stop_token& stop) const {
    const LoaderInfo& info = plan.dataset.info;
    if (std::ranges::none_of(job.basis, [](const Span& span) { return span.scope.raw; }))
        throw GaveUp("they were synced with --no-raw, so only sync can derive them again");
    const Subjects subjects(plan, job.range, job.scope);
    RowWriter writer(plan.store, info, job);
    auto next = subjects.list.begin();
    plan.store.scan(*info.raw, job.range, [&](const StoredRow& row) {
        const Position slot = row.number("slot");
        if (next == subjects.list.end() || next->position != slot)
            throw BadData("{} lacks a row before slot {}, or has one too many", info.raw->name, slot);
        consensus::ReplyReader reader(plan.dataset, *next++, job.scope.raw, writer.batch());
        const auto feed = [&](const StoredRow& part) {
            throw_if_stopped(stop);
            reader.feed(part.text("payload"));
        };
        within(fmt::format("{} at slot {}", info.raw->name, slot), [&] {
            row.is_null("payload") ? plan.store.scan(*info.raw_parts, {slot, slot + 1}, feed) : feed(row);
            check_payload_hash(row, reader.finish());
        });
    });
    if (next != subjects.list.end()) throw BadData("{} lacks the row of slot {}", info.raw->name, next->position);
    writer.commit(job);
}

void DatasetJobs::derive(const Job& job, const std::stop_token& stop) const {
    const Footing footing(plan, job.range);
    const Subjects subjects(plan, job.range, job.scope);
    RowWriter writer(plan.store, plan.dataset.info, job);
    for (const Subject& subject : subjects.list) {
        throw_if_stopped(stop);
        plan.dataset.derive(subject, 0, std::bind_front(&Store::scan, &plan.store), writer.batch());
    }
    footing.check();
    writer.commit(job);
}

std::optional<std::string> DatasetJobs::probe(Range range, const RetryBudget& budget) const {
    // One reply can be missing by itself, which says nothing of those before it.
    constexpr size_t sample = 2;
    Subjects subjects(plan, plan.units_of(range), plan.scope);
    while (subjects.list.size() > sample) subjects.list.pop_back();
    if (subjects.list.empty() || subjects.list.back().position >= fresh_from()) return std::nullopt;
    const Position last_slot = subjects.list.back().position + plan.dataset.reach(plan.spec);
    const Route::Check covers = nodes->covering(last_slot, std::nullopt);
    try {
        Route route = nodes->route_to({range.begin, last_slot + 1}, 0, budget, covers);
        std::optional<std::string> why;
        // One at a time, as a request that is dropped still costs the node its state.
        for (const Subject& subject : subjects.list) {
            DatasetFetch fetch(*nodes, route, plan.dataset, just(subject));
            why = lack_of(fetch, 0, plan, subject);
            if (!why) return why;
        }
        nodes->confirm(route.nodes_asked(), budget, covers);
        return why;
    } catch (const Retryable&) {
        // The jobs will tell.
        return std::nullopt;
    }
}

std::optional<std::string> DatasetJobs::probe(const Link& block, const RetryBudget& budget) const {
    const consensus::BlockFacts facts{block.position, block.hash};
    const Subject subject{block.position, plan.spec, plan.filters.of(plan.scope.validators), just(facts)};
    Route route = nodes->route_to_head(budget);
    DatasetFetch fetch(*nodes, route, plan.dataset, just(subject));
    auto why = lack_of(fetch, 0, plan, subject);
    if (why) nodes->confirm(route.nodes_asked(), budget);
    return why;
}

void DatasetJobs::mark_unavailable(Range range, const std::string& why) const {
    const std::string cause = plan.dataset.advice.empty() ? why : fmt::format("{} ({})", why, plan.dataset.advice);
    record_undone(plan.store, plan.dataset.info, Stage::load, range, Status::unavailable, cause);
    on_unavailable(range, cause);
}

}  // namespace chainkeep
