#pragma once

namespace chainkeep {

/// While it lives, a request to stop ends only this thread's waits, so that the work in hand can still be committed.
class Finishing {
  public:
    Finishing() { ++depth; }
    Finishing(const Finishing&) = delete;
    Finishing& operator=(const Finishing&) = delete;
    ~Finishing() { --depth; }

    static bool is_on() { return depth > 0; }

  private:
    static inline thread_local int depth = 0;
};

}  // namespace chainkeep
