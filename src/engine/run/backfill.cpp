#include "engine/run/backfill.hpp"

#include <mutex>

#include <malloc.h>

#include "base/stop.hpp"
#include "engine/run/writer.hpp"

namespace chainkeep {
namespace {

/// This many failed chunks in a row mean that the node is down.
constexpr size_t most_failures_in_a_row = 6;
/// Once a job has used up its time for retries, the next get only this long, until one succeeds.
constexpr double retry_seconds_after_failure = 1;
constexpr double claim_poll_seconds = 0.2;
constexpr uint64_t most_chunks_a_piece = 64;
/// A job should last this many round trips.
constexpr double trips_a_job = 30;

/// Hands out due pieces, oldest first, and keeps count of those that fail.
class Queue {
  public:
    Queue(RangeSet due, uint64_t chunk_size, uint32_t workers)
        : all_(due), due_(std::move(due)), chunk_size_(chunk_size), workers_(workers) {}

    /// A piece of up to `chunks` chunks, and whether another process held it when last tried.
    std::optional<std::pair<Range, bool>> pop(uint64_t chunks) {
        const std::scoped_lock lock(mutex_);
        if (failures_in_a_row_ >= most_failures_in_a_row || (due_.empty() && held_.empty())) return std::nullopt;
        const bool was_held = due_.empty();
        RangeSet& from = was_held ? held_ : due_;
        // The first pieces are even shares at most. Near the end, pieces shrink so that the workers finish together.
        const uint64_t sharers = handed_out_ < workers_ ? workers_ - handed_out_ : workers_;
        ++handed_out_;
        if (chunks > 1) chunks = std::clamp<uint64_t>((due_.size() / chunk_size_ + sharers - 1) / sharers, 1, chunks);
        const Position line = cell_of(from.front().begin, chunk_size_).begin;
        const Range piece = from.front().clip({line, line + (was_held ? 1 : chunks) * chunk_size_});
        from.remove(piece);
        return std::pair(piece, was_held);
    }

    bool ends_at(Position position) const { return !all_.contains(position); }

    size_t failures_in_a_row() {
        const std::scoped_lock lock(mutex_);
        return failures_in_a_row_;
    }

    void note_not_yet(const NotYet& cause) {
        const std::scoped_lock lock(mutex_);
        not_yet_ = cause.what();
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
    void throw_if_failed(Layer layer) const {
        if (failures_.empty() && not_yet_) throw NotYet("{}", *not_yet_);
        if (failures_.empty()) return;
        const auto& [range, cause] = *failures_.begin();
        const std::string others =
            failures_.size() > 1 ? fmt::format(" (and {} more ranges; see chainkeep status)", failures_.size() - 1)
                                 : "";
        throw GaveUp("{} failed: {}{}", describe(layer, range), cause, others);
    }

  private:
    std::mutex mutex_;
    const RangeSet all_;
    RangeSet due_;
    RangeSet held_;
    uint64_t chunk_size_;
    uint32_t workers_;
    uint64_t handed_out_ = 0;
    std::map<Range, std::string> failures_;
    size_t failures_in_a_row_ = 0;
    std::optional<std::string> not_yet_;
};

class Worker {
  public:
    Worker(const Work& work, Queue& queue, Progress& progress, RetryBudget budget)
        : work_(work), queue_(queue), progress_(progress), budget_(std::move(budget)) {}

    void run() {
        while (const auto next = queue_.pop(chunks_)) {
            const auto [piece, was_held] = *next;
            sleep_seconds(was_held ? claim_poll_seconds : 0, budget_.stop);
            if (const auto claim = work_.store.claim(work_.loader.name, piece)) {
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
        const double wanted = std::max(work_.store.seconds_between_commits(), trips_a_job * work_.round_trip_seconds);
        if (last_seconds < wanted / 2) chunks_ = std::min(2 * chunks_, most_chunks_a_piece);
        if (last_seconds > wanted * 2) chunks_ = std::max<uint64_t>(chunks_ / 2, 1);
    }

    RetryBudget budget() const {
        return has_failed_ ? RetryBudget{std::min(budget_.retry_seconds, retry_seconds_after_failure), budget_.stop}
                           : budget_;
    }

    /// Plans from what the store says now, as another process may have been here since the run began.
    void complete(Range piece) {
        while (!piece.empty() && queue_.failures_in_a_row() < most_failures_in_a_row) {
            auto job = work_.plan(piece);
            if (!job) return;
            job->ends_range = queue_.ends_at(job->range.end);
            try {
                piece.begin = work_.run(*job, budget());
                queue_.note_success();
                has_failed_ = false;
            } catch (const StaleBasis&) {
                continue;
            } catch (const NotYet& cause) {
                queue_.note_not_yet(cause);
                piece.begin = job->range.end;
            } catch (const GaveUp& error) {
                fail(*job, error);
                piece.begin = job->range.end;
            } catch (const Unreadable& damage) {
                if (!replace_file(*job, damage)) fail(*job, GaveUp("{}", damage.what()));
                piece.begin = job->range.end;
            }
        }
    }

    /// A damaged file's other rows cannot be carried over, so it takes one job for all of them.
    bool replace_file(const Job& job, const Unreadable& damage) {
        const Range whole = job.range.hull(damage.range);
        const auto wider = whole != job.range && !damage.range.empty() ? work_.plan(whole) : std::nullopt;
        if (!wider || !wider->range.contains(whole)) return false;
        try {
            work_.run(*wider, budget_);
        } catch (const StaleBasis&) {
            complete(job.range);
        } catch (const Unreadable& more) {
            return replace_file(*wider, more);
        } catch (const GaveUp& error) {
            queue_.note_failure(whole, error.what(), wider->from == Job::From::node);
        }
        return true;
    }

    /// Only the piece at fault is to fail.
    void fail(const Job& job, const GaveUp& error) {
        has_failed_ = true;
        if (const auto pieces = split_on_grid(job.range, work_.piece_size); pieces.size() > 1) {
            for (const Range piece : pieces) complete(piece);
            return;
        }
        record_failure(work_.store, work_.loader, job, error.what());
        queue_.note_failure(job.range, error.what(), job.from == Job::From::node);
    }

    const Work& work_;
    Queue& queue_;
    Progress& progress_;
    RetryBudget budget_;
    bool has_failed_ = false;
    /// A chunk of mainnet takes about half a second.
    uint64_t chunks_ = 1 + static_cast<uint64_t>(2 * trips_a_job * work_.round_trip_seconds);
};

}  // namespace

void backfill(const Work& work, RangeSet due, Progress& progress, const RetryBudget& budget) {
    if (due.empty()) return;
    progress.total = progress.done + due.size();
    Queue queue(std::move(due), work.piece_size, work.workers);
    const Task task = [&](const std::stop_token& group) {
        Worker(work, queue, progress, {budget.retry_seconds, group}).run();
    };
    // One worker needs no thread, and so keeps this one's connections.
    work.workers == 1 ? task(budget.stop) : run_together(std::vector(work.workers, task), budget.stop);
    // The allocator keeps each thread's freed memory for that thread, and these have ended.
    if (work.workers > 1) malloc_trim(0);
    queue.throw_if_failed(work.loader.layer);
}

}  // namespace chainkeep
