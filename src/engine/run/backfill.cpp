#include "engine/run/backfill.hpp"

#include <mutex>

#include <malloc.h>

#include "base/stop.hpp"
#include "engine/run/failures.hpp"

namespace chainkeep {
namespace {

/// This many failed chunks in a row mean that the node is down.
constexpr size_t most_failures_in_a_row = 6;
/// Once a job has used up its time for retries, the next get only this long, until one succeeds.
constexpr double retry_seconds_after_failure = 1;
/// A piece that another process holds is tried again ever more seldom, up to the second of these.
constexpr double least_claim_poll_seconds = 0.02;
constexpr double most_claim_poll_seconds = 0.2;
constexpr uint64_t most_chunks_a_piece = 64;
/// The source of a sparse chain says where each job ends, so its pieces are the workers' shares, up to this size.
constexpr uint64_t chunks_a_sparse_piece = 1000;
/// Each piece costs calls and files of its own, so there are no more shares than this.
constexpr uint32_t most_sparse_workers = 8;
/// A job should last this many round trips.
constexpr double trips_a_job = 30;

/// Hands out due pieces, oldest first, and keeps count of those that fail.
class Queue {
  public:
    Queue(RangeSet due, uint64_t chunk_size, uint32_t workers)
        : all_(due.ranges()), total_(due.size()), due_(std::move(due)), chunk_size_(chunk_size), workers_(workers) {}

    /// Whether pieces get smaller near the end, and when another process holds them.
    enum class Sizes : uint8_t { shrinking, even };

    /// A piece of up to `chunks` chunks, and whether another process held it when last tried.
    std::optional<std::pair<Range, bool>> pop(uint64_t chunks, Sizes sizes) {
        const std::scoped_lock lock(mutex_);
        if (failures_in_a_row_ >= most_failures_in_a_row || (due_.empty() && held_.empty())) return std::nullopt;
        const bool was_held = due_.empty();
        RangeSet& from = was_held ? held_ : due_;
        // The first pieces are even shares at most. Near the end, pieces shrink so that the workers finish together.
        const uint64_t sharers = handed_out_ < workers_ ? workers_ - handed_out_ : workers_;
        ++handed_out_;
        if (sizes == Sizes::even) {
            chunks = std::min(chunks, (total_ / chunk_size_ + 1) / workers_ + 1);
        } else if (chunks > 1) {
            chunks =
                was_held ? 1 : std::clamp<uint64_t>((due_.size() / chunk_size_ + sharers - 1) / sharers, 1, chunks);
        }
        const Position line = cell_of(from.front().begin, chunk_size_).begin;
        const Range piece = from.front().clip({line, line + chunks * chunk_size_});
        from.remove(piece);
        return std::pair(piece, was_held);
    }

    /// The due range that `piece` was taken from.
    Range whole_of(Range piece) const {
        const auto next = std::ranges::upper_bound(all_, piece.begin, {}, &Range::begin);
        return next == all_.begin() ? piece : *std::prev(next);
    }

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

    /// The same where nothing after `piece` can be done first.
    void wait_behind(Range piece) {
        const std::scoped_lock lock(mutex_);
        held_.add(piece);
        held_.add(std::exchange(due_, {}));
    }

    void note_success() {
        const std::scoped_lock lock(mutex_);
        failures_in_a_row_ = 0;
    }

    void note_failure(const Job& job, std::string cause) {
        const std::scoped_lock lock(mutex_);
        failures_in_a_row_ += job.fetch() != nullptr ? 1 : 0;
        failures_.emplace(job.range, std::move(cause));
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
    const std::vector<Range> all_;
    const uint64_t total_;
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
    Worker(Runner& runner, Queue& queue, const Crew& crew, RetryBudget budget)
        : runner_(runner), store_(runner.indexer.store), queue_(queue), crew_(crew), budget_(std::move(budget)) {}

    void run() {
        while (const auto next = is_sparse_ ? queue_.pop(chunks_a_sparse_piece, Queue::Sizes::even)
                                            : queue_.pop(chunks_, Queue::Sizes::shrinking)) {
            const auto [piece, was_held] = *next;
            throw_if_stopped(budget_.stop);
            if (auto claim = store_.claim(runner_.goal.loader.name(), piece)) {
                const double started = steady_seconds();
                uncounted_ = piece;
                complete(piece);
                claim.reset();
                resize_pieces(steady_seconds() - started);
                count_progress(piece.end);
                if (crew_.between_pieces) crew_.between_pieces(budget_.stop);
            } else {
                crew_.is_sequential ? queue_.wait_behind(piece) : queue_.put_back(piece);
                if (was_held)
                    sleep_seconds(std::exchange(poll_seconds_, std::min(2 * poll_seconds_, most_claim_poll_seconds)),
                                  budget_.stop);
            }
        }
    }

  private:
    void count_progress(Position reached) {
        const Range done = uncounted_.clip({0, reached});
        crew_.progress.done += done.size();
        uncounted_.begin += done.size();
    }

    void resize_pieces(double last_seconds) {
        const double wanted = std::max(
            {store_.seconds_between_commits(), trips_a_job * round_trip_seconds_, runner_.least_seconds_a_job()});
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
            auto job = runner_.plan(piece);
            if (!job) return;
            job->part_of = queue_.whole_of(piece);
            if (auto* fetch = std::get_if<Fetch>(&job->way)) fetch->may_stop_early = is_sparse_;
            try {
                piece.begin = runner_.run(*job, budget());
                count_progress(piece.begin);
                queue_.note_success();
                has_failed_ = false;
            } catch (const StaleBasis&) {
                continue;
            } catch (const NotYet& cause) {
                queue_.note_not_yet(cause);
                piece.begin = job->range.end;
            } catch (const GaveUp& error) {
                // It would have committed what it had, so a job of a sparse chain has failed at its start.
                if (is_sparse_ && job->fetch() != nullptr)
                    job = job->up_to(std::min(job->range.end, cell_of(job->range.begin, runner_.piece_size()).end));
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
        const auto wider = whole != job.range && !damage.range.empty() ? runner_.plan(whole) : std::nullopt;
        if (!wider || !wider->range.contains(whole)) return false;
        try {
            runner_.run(*wider, budget_);
        } catch (const StaleBasis&) {
            complete(job.range);
        } catch (const Unreadable& more) {
            return replace_file(*wider, more);
        } catch (const GaveUp& error) {
            queue_.note_failure(*wider, error.what());
        }
        return true;
    }

    /// Only the piece at fault is to fail.
    void fail(const Job& job, const GaveUp& error) {
        has_failed_ = true;
        if (const auto pieces = split_on_grid(job.range, runner_.piece_size()); pieces.size() > 1) {
            for (const Range piece : pieces) complete(piece);
            return;
        }
        try {
            runner_.record_failure(job, error.what());
        } catch (const StaleBasis&) {
            // A reorg has made another job of it.
            return complete(job.range);
        }
        queue_.note_failure(job, error.what());
    }

    Runner& runner_;
    Store& store_;
    Queue& queue_;
    const Crew& crew_;
    RetryBudget budget_;
    const bool is_sparse_ = runner_.goal.loader.info().is_sparse;
    /// What is left of the present piece.
    Range uncounted_;
    bool has_failed_ = false;
    double poll_seconds_ = least_claim_poll_seconds;
    /// A job of the chain idles for a few of these at its start and end, so a far node gets longer jobs.
    double round_trip_seconds_ =
        runner_.goal.kind() == LoaderKind::chain && runner_.goal.has_source && runner_.indexer.source != nullptr
            ? runner_.indexer.source->round_trip_seconds()
            : 0;
    /// A chunk of mainnet takes about half a second.
    uint64_t chunks_ = 1 + static_cast<uint64_t>(2 * trips_a_job * round_trip_seconds_);
};

}  // namespace

void backfill(Runner& runner, RangeSet due, const Crew& crew, const RetryBudget& budget) {
    if (due.empty()) return;
    crew.progress.total = crew.progress.done + due.size();
    const uint32_t workers =
        runner.goal.loader.info().is_sparse ? std::min(crew.workers, most_sparse_workers) : crew.workers;
    Queue queue(std::move(due), runner.piece_size(), workers);
    const Task task = [&](const std::stop_token& group) {
        Worker(runner, queue, crew, {budget.retry_seconds, group}).run();
    };
    // One worker needs no thread, and so keeps this one's connections.
    workers == 1 ? task(budget.stop) : run_together(std::vector(workers, task), budget.stop);
    // The allocator keeps each thread's freed memory for that thread, and these have ended.
    if (workers > 1) malloc_trim(0);
    queue.throw_if_failed(runner.indexer.store.layer());
}

}  // namespace chainkeep
