#pragma once

#include "execution/traces/traced_block.hpp"

namespace chainkeep::execution {

/// Holds the trees of one reply against their block, one after the other. Each call throws BadData.
class TreeCheck {
  public:
    TreeCheck(const Chain& chain, const TracedBlock& block) : chain_(chain), block_(block) {}

    /// Checks the next tree, marks its reverted frames, and gives the index of its transaction.
    size_t check(CallTree& tree);
    /// No transaction may be left without its tree.
    void finish();

  private:
    /// It runs outside the EVM, in whole or in part, so each client traces it in its own way.
    bool is_system(const ProvenTransaction& tx) const;
    bool may_lack_a_tree(const ProvenTransaction& tx) const;
    size_t pair_with_transaction(const CallTree& tree);
    void check_top(const CallTree& tree, const ProvenTransaction& tx) const;
    void check_logs(const CallTree& tree, const ProvenTransaction& tx);

    const Chain& chain_;
    const TracedBlock& block_;
    size_t next_ = 0;
    /// A tracer gives the logs of every transaction, or of none.
    bool has_given_logs_ = false;
    std::optional<size_t> first_without_logs_;
};

}  // namespace chainkeep::execution
