#pragma once

#include "execution/traces/traced_block.hpp"

namespace chainkeep::execution {

const LoaderInfo& traces_info();

/// Asks for each stored block's traces, and holds them against its transactions and receipts.
class TracesLoader : public FetchedLoader {
  public:
    explicit TracesLoader(Chain chain) : chain_(chain) {}

    const LoaderInfo& info() const override { return traces_info(); }
    ReplyTraits replies() const override;
    Questions questions(Range units, const LoaderOptions& options, const StoredInputs& stored) const override;
    Questions questions_about(const Link& block, const LoaderOptions& options) const override;

  private:
    Chain chain_;
};

/// The ways to ask for a block's traces, best first.
std::vector<Request> trace_requests(Position number, const Hash& hash);

/// Reads a whole JSON-RPC reply about `block`, which must outlive it.
std::unique_ptr<ReplyParser> trace_parser(const Chain& chain, const TracedBlock& block, const Scope& scope,
                                          Batch& batch);

}  // namespace chainkeep::execution
