#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace chainkeep {

/// The 64-bit XXH3 of a message that comes in parts. It tells damage; what must stand up to forgery has a root.
class Checksum {
  public:
    Checksum();
    ~Checksum();

    void add(std::string_view bytes);
    /// 16 hex digits, as `xxhsum -H3` gives them.
    std::string text() const;

  private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace chainkeep
