#pragma once

#include <functional>
#include <thread>

#include "store/store.hpp"

/// In a database a claim is a lease, which ends unless its holder keeps renewing it.
namespace chainkeep {

inline constexpr int lease_seconds = 20;
/// A notice is a lease on no positions. In place of a loader it has this, and then its text.
inline constexpr std::string_view notice_mark = "notice: ";

/// Calls `renew` a few times in each lease's life, for as long as it lives itself.
class Heartbeat {
  public:
    explicit Heartbeat(std::function<void()> renew);

  private:
    std::jthread thread_;
};

class Lease : public Claim {
  public:
    explicit Lease(std::function<void()> release) : release_(std::move(release)) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() override;

  private:
    std::function<void()> release_;
};

/// A number that no other lease or attempt has.
uint64_t random_id();

}  // namespace chainkeep
