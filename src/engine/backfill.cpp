#include "engine/backfill.hpp"

#include <mutex>

#include <malloc.h>

#include "base/stop.hpp"

namespace chainkeep {
namespace {

/// This many failed chunks in a row mean that the node is down, and each further one would take as long to fail.
constexpr size_t most_failures_in_a_row = 6;
constexpr double claim_poll_seconds = 0.2;
constexpr uint64_t most_chunks_a_piece = 64;

/// Hands out due pieces, oldest first, and keeps count of those that fail.
class Queue {
  public:
    Queue(RangeSet due, uint64_t chunk_size) : due_(std::move(due)), chunk_size_(chunk_size) {}

    /// A piece of up to `chunks` chunks, and whether another process held it when last tried.
    std::optional<std::pair<Range, bool>> pop(uint64_t chunks) {
        const std::scoped_lock lock(mutex_);
        if (failures_in_a_row_ >= most_failures_in_a_row || (due_.empty() && held_.empty())) return std::nullopt;
        const bool was_held = due_.empty();
        RangeSet& from = was_held ? held_ : due_;
        const Position line = cell_of(from.front().begin, chunk_size_).begin;
        const Range piece = from.front().clip({line, line + (was_held ? 1 : chunks) * chunk_size_});
        from.remove(piece);
        return std::pair(piece, was_held);
    }

    void put_back(Range piece) {
        const std::scoped_lock lock(mutex_);
        held_.add(piece);
    }

    void note_success() {
        const std::scoped_lock lock(mutex_);
        failures_in_a_row_ = 0;
    }

    void note_failure(Range range, std::string cause, bool of_node) {
        const std::scoped_lock lock(mutex_);
        failures_in_a_row_ += of_node ? 1 : 0;
        failures_.emplace(range, std::move(cause));
    }

    /// Once the workers have ended.
    void throw_if_failed(const Pipeline& pipeline) const {
        if (failures_.empty()) return;
        const auto& [range, cause] = *failures_.begin();
        const std::string others =
            failures_.size() > 1 ? fmt::format(" (and {} more ranges; see chainkeep status)", failures_.size() - 1)
                                 : "";
        throw GaveUp("{} failed: {}{}", describe(pipeline.store.layer(), range), cause, others);
    }

  private:
    std::mutex mutex_;
    RangeSet due_;
    RangeSet held_;
    uint64_t chunk_size_;
    std::map<Range, std::string> failures_;
    size_t failures_in_a_row_ = 0;
};

class Worker {
  public:
    Worker(const Pipeline& pipeline, const Goal& goal, Queue& queue, Progress& progress, Effort effort)
        : pipeline_(pipeline), goal_(goal), queue_(queue), progress_(progress), effort_(std::move(effort)) {}

    void run() {
        while (const auto next = queue_.pop(chunks_)) {
            const auto [piece, was_held] = *next;
            sleep_seconds(was_held ? claim_poll_seconds : 0, effort_.stop);
            if (const auto claim = pipeline_.store.claim(goal_.loader->name, piece)) {
                const double started = steady_seconds();
                complete(piece);
                resize_pieces(steady_seconds() - started);
                progress_.done += piece.size();
            } else {
                queue_.put_back(piece);
            }
        }
    }

  private:
    void resize_pieces(double last_seconds) {
        const double wanted = pipeline_.store.seconds_between_commits();
        if (last_seconds < wanted / 2) chunks_ = std::min(2 * chunks_, most_chunks_a_piece);
        if (last_seconds > wanted * 2) chunks_ = std::max<uint64_t>(chunks_ / 2, 1);
    }

    /// Plans from what the store says now, as another process may have been here since the run began.
    void complete(Range piece) {
        while (const auto job = pipeline_.plan(goal_, piece)) {
            try {
                pipeline_.run(*job, Pipeline::OnConflict::fetch_both, effort_);
                queue_.note_success();
            } catch (const StaleBasis&) {
                continue;
            } catch (const GaveUp& error) {
                // Only the chunk at fault is to fail.
                if (const auto chunks = split_on_grid(job->range, pipeline_.chunk_size); chunks.size() > 1) {
                    for (const Range chunk : chunks) complete(chunk);
                    piece.begin = job->range.end;
                    continue;
                }
                pipeline_.record_failure(*job, error.what());
                queue_.note_failure(job->range, error.what(), job->from == Job::From::node);
            }
            piece.begin = job->range.end;
        }
    }

    const Pipeline& pipeline_;
    const Goal& goal_;
    Queue& queue_;
    Progress& progress_;
    Effort effort_;
    uint64_t chunks_ = 1;
};

}  // namespace

void backfill(const Pipeline& pipeline, const Goal& goal, RangeSet due, Progress& progress, const Effort& effort) {
    if (due.empty()) return;
    progress.total = progress.done + due.size();
    Queue queue(std::move(due), pipeline.chunk_size);
    const Task work = [&](const std::stop_token& group) {
        Worker(pipeline, goal, queue, progress, {effort.retry_seconds, group}).run();
    };
    run_together(std::vector(pipeline.workers, work), effort.stop);
    // The allocator keeps each thread's freed memory for that thread, and these have ended.
    malloc_trim(0);
    queue.throw_if_failed(pipeline);
}

}  // namespace chainkeep
