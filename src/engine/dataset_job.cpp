#include "engine/dataset_job.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "consensus/reply_reader.hpp"
#include "engine/stored_chain.hpp"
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
        : store_(plan.store),
          range_(Range{range.begin, range.end + plan.dataset.reach(plan.spec)}.clip({plan.settled_end, no_end})) {
        if (range_.empty()) return;
        // A missed slot's state hangs on the block before it.
        range_.begin -= std::min(range_.begin, plan.spec.slots_per_epoch());
        hashes_ = stored_hashes(store_, consensus::blocks_info(), range_);
    }

    void check() const {
        if (!hashes_.empty() &&
            !std::ranges::includes(stored_hashes(store_, consensus::blocks_info(), range_), hashes_))
            throw StaleBasis();
    }

  private:
    Store& store_;
    Range range_;
    std::map<Position, Hash> hashes_;
};

void read_reply(DatasetFetch& fetch, size_t index, const DatasetPlan& plan, const Subject& subject, bool keep_raw,
                Batch& batch) {
    consensus::ReplyReader reader(plan.dataset, subject, keep_raw, batch);
    within(fmt::format("{} for slot {}", plan.dataset.info.name, subject.position), [&] {
        fetch.fetch(index, [&](std::string_view bytes) { reader.feed(bytes); });
        reader.finish();
    });
}

/// Why no node has this subject's reply. Of a large one, only the start is waited for.
std::optional<std::string> lack_of(DatasetFetch& fetch, size_t index, const DatasetPlan& plan, const Subject& subject) {
    struct Begun {};
    try {
        Batch dropped([](const Rows& /*rows*/) {});
        if (plan.dataset.streamed.read == nullptr) read_reply(fetch, index, plan, subject, /*keep_raw=*/false, dropped);
        if (plan.dataset.streamed.read != nullptr)
            fetch.fetch(index, [](std::string_view /*bytes*/) { throw Begun(); });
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

Position DatasetJobs::run(const Job& job, const Effort& effort) const {
    if (job.from == Job::From::node && plan.dataset.asks_a_node()) {
        for (Retry tries(effort, nodes->endpoint_count());;) {
            try {
                return fetch(job, tries.failures(), effort);
            } catch (const Retryable& error) {
                tries.after_failure(error);
            }
        }
    }
    try {
        plan.dataset.asks_a_node() ? replay(job, effort.stop) : derive(job, effort.stop);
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
            effort);
    }
}

Position DatasetJobs::fetch(const Job& job, size_t attempt, const Effort& effort) const {
    const Footing footing(plan, job.range);
    const Subjects subjects(plan, job.range, job.scope);
    Route route = nodes->route_to({job.range.begin, job.range.begin + 1}, attempt, effort);
    DatasetFetch fetch(route, plan.dataset, subjects.list);
    RowWriter writer(plan.store, plan.dataset.info, job);
    for (size_t i = 0; i < subjects.list.size(); ++i) {
        try {
            read_reply(fetch, i, plan, subjects.list[i], job.scope.raw, writer.batch());
        } catch (const NotKept& lack) {
            const Position first = subjects.list[i].position;
            footing.check();
            if (first > job.range.begin) writer.commit(job.up_to(first));
            if (first >= too_fresh_from)
                throw GaveUp("the node has no {} for slot {} yet: {}", plan.dataset.info.name, first, lack.what());
            Position end = job.range.end;
            while (++i < subjects.list.size() && end == job.range.end) {
                const Subject& next = subjects.list[i];
                if (next.position >= too_fresh_from || !lack_of(fetch, i, plan, next)) end = next.position;
            }
            mark_unavailable({first, end}, lack.what());
            return end;
        }
    }
    footing.check();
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

std::optional<std::string> DatasetJobs::probe(Range range, const Effort& effort) const {
    // One reply can be missing by itself, which says nothing of those before it.
    constexpr size_t sample = 2;
    Subjects subjects(plan, plan.units_of(range), plan.scope);
    while (subjects.list.size() > sample) subjects.list.pop_back();
    Route route = nodes->route_to({range.begin, range.begin + 1}, 0, effort);
    DatasetFetch fetch(route, plan.dataset, subjects.list);
    std::optional<std::string> why;
    for (size_t i = 0; i < subjects.list.size(); ++i) {
        why = lack_of(fetch, i, plan, subjects.list[i]);
        if (!why) break;
    }
    return why;
}

std::optional<std::string> DatasetJobs::probe(const Link& block, const Effort& effort) const {
    const consensus::BlockFacts facts{block.position, block.hash};
    const Subject subject{block.position, plan.spec, plan.filters.of(plan.scope.validators), just(facts)};
    Route route = nodes->route_to_head(effort);
    DatasetFetch fetch(route, plan.dataset, just(subject));
    return lack_of(fetch, 0, plan, subject);
}

void DatasetJobs::mark_unavailable(Range range, const std::string& why) const {
    const std::string cause = plan.dataset.advice.empty() ? why : fmt::format("{} ({})", why, plan.dataset.advice);
    record_undone(plan.store, plan.dataset.info, Stage::load, range, Status::unavailable, cause);
    on_unavailable(range, cause);
}

}  // namespace chainkeep
