#include "base/stop.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/finishing.hpp"

namespace chainkeep {

void throw_if_stopped(const std::stop_token& stop) {
    if (stop.stop_requested() && !Finishing::is_on()) throw Interrupted();
}

void sleep_seconds(double seconds, const std::stop_token& stop) {
    if (seconds > 0) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any().wait_for(lock, stop, std::chrono::duration<double>(seconds),
                                               [] { return false; });
    }
    if (stop.stop_requested()) throw Interrupted();
}

void run_together(const std::vector<Task>& tasks, const std::stop_token& stop) {
    std::stop_source group;
    const std::stop_callback forward(stop, [&] { group.request_stop(); });
    std::once_flag first;
    std::exception_ptr failure;
    {
        std::vector<std::jthread> threads;
        threads.reserve(tasks.size());
        for (const Task& task : tasks) {
            threads.emplace_back([&] {
                try {
                    task(group.get_token());
                } catch (...) {
                    std::call_once(first, [&] { failure = std::current_exception(); });
                    group.request_stop();
                }
            });
        }
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace chainkeep
