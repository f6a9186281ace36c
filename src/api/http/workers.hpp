#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace chainkeep::api {

/// Runs work on as few threads as have ever been busy at once. The allocators keep what a thread has freed for that
/// thread, so each connection that read the store on its own thread would keep the memory of a request.
class Workers {
  public:
    Workers();
    ~Workers();

    /// Waits for `work`, and throws what that does.
    void run(const std::function<void()>& work);

  private:
    class Worker;

    std::mutex mutex_;
    /// The last to be used is at the end.
    std::vector<std::unique_ptr<Worker>> idle_;
};

}  // namespace chainkeep::api
