#pragma once

#include "table/loader.hpp"

namespace chainkeep {

/// Questions of one loader, and the chain that their answers must be about.
struct Inquiry {
    const FetchedLoader& loader;
    QuestionSpan questions;
    /// The positions that the answers depend on. If it is empty, the nodes at the head are asked.
    Range depends_on;
    /// A stored block that fixes the chain up to there, unless finality does.
    std::optional<Link> anchor;
};

/// The answers to an inquiry, as they are asked for.
class Replies {
  public:
    using Feed = std::function<void(std::string_view)>;

    virtual ~Replies() = default;

    /// Passes on the bytes of one answer; the indexes must not go down. Throws NotKept, before any byte, if no
    /// endpoint has it; Retryable if a streamed reply breaks off; and GaveUp.
    virtual void get(size_t index, const Feed& feed) = 0;
    /// Ends the inquiry. Throws Retryable or GaveUp unless each endpoint that answered is still on the right chain.
    virtual void confirm() = 0;
};

}  // namespace chainkeep
