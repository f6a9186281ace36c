#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

/// What an endpoint's refusals teach. A fault may pass, so each lesson is put to the test again.
namespace chainkeep {

/// A better way to ask, such as a method or a wire, that an endpoint may lack.
class Feature {
  public:
    /// Once it has been refused a few times in a row, it is tried ever more rarely, but never given up.
    bool is_worth_trying();
    bool is_refused() const { return refusals_in_a_row_ > 0; }
    /// It has been served, and not refused since.
    bool is_served() const { return was_served_ && !is_refused(); }

    void note_served();
    /// True for the refusal that makes it rare.
    bool note_refused() { return ++refusals_in_a_row_ == refusals_to_believe; }

  private:
    static constexpr uint64_t refusals_to_believe = 3;

    std::atomic<uint64_t> refusals_in_a_row_ = 0;
    std::atomic<uint64_t> times_wanted_ = 0;
    std::atomic<bool> was_served_ = false;
};

/// How many calls a batch may hold.
class BatchLimit {
  public:
    static constexpr double largest = 100;

    enum class Outcome : uint8_t {
        taken,
        too_large,
        /// Some nodes drop the connection on a large batch, and providers count its calls against their rate.
        failed,
    };

    size_t calls() const;
    void note(size_t size, Outcome outcome);

  private:
    mutable std::mutex mutex_;
    double limit_ = largest;
    /// The limit comes back quickly up to here, and creeps above.
    double ceiling_ = largest;
    double largest_taken_ = 0;
    int failures_above_that_ = 0;
};

}  // namespace chainkeep
