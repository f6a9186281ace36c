#include "api/http/workers.hpp"

#include <condition_variable>
#include <thread>
#include <utility>

namespace chainkeep::api {

class Workers::Worker {
  public:
    /// Null unless `work` has thrown.
    std::exception_ptr run(const std::function<void()>& work) {
        std::unique_lock lock(mutex_);
        work_ = &work;
        changed_.notify_all();
        changed_.wait(lock, [&] { return work_ == nullptr; });
        return std::exchange(failure_, nullptr);
    }

  private:
    void serve(const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (changed_.wait(lock, stop, [&] { return work_ != nullptr; })) {
            try {
                (*work_)();
            } catch (...) {
                failure_ = std::current_exception();
            }
            work_ = nullptr;
            changed_.notify_all();
        }
    }

    std::mutex mutex_;
    std::condition_variable_any changed_;
    const std::function<void()>* work_ = nullptr;
    std::exception_ptr failure_;
    std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

Workers::Workers() = default;
Workers::~Workers() = default;

void Workers::run(const std::function<void()>& work) {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) idle_.push_back(std::make_unique<Worker>());
    std::unique_ptr<Worker> worker = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    const std::exception_ptr failure = worker->run(work);
    lock.lock();
    idle_.push_back(std::move(worker));
    if (failure) std::rethrow_exception(failure);
}

}  // namespace chainkeep::api
