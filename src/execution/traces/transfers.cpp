#include "execution/traces/transfers.hpp"

#include <set>

#include "execution/wide_integer.hpp"

namespace chainkeep::execution {
namespace {

/// The contracts that a transaction has destroyed, and what each has got since.
class Destroyed {
  public:
    explicit Destroyed(Destruction rule) : rule_(rule) {}

    void note_creation(const Address& address) {
        if (rule_ == Destruction::of_new_contracts) created_.insert(address);
    }

    /// False if the contract stays.
    bool note_selfdestruct(const Address& address, size_t frame) {
        if (rule_ != Destruction::any && !created_.contains(address)) return false;
        remains_[address] = {frame};
        return true;
    }

    void note_transfer(const NativeTransfer& transfer) {
        if (const auto from = remains_.find(transfer.from); from != remains_.end())
            from->second.sent += widen(transfer.value);
        if (const auto to = remains_.find(transfer.to.value()); to != remains_.end())
            to->second.received += widen(transfer.value);
    }

    void visit_burns(const std::function<void(const NativeTransfer&)>& visit) const {
        for (const auto& [address, remains] : remains_) {
            if (remains.received > remains.sent)
                visit({remains.frame, address, std::nullopt,
                       narrow(remains.received - remains.sent).value_or(Uint256())});
        }
    }

  private:
    struct Remains {
        size_t frame = 0;
        Wide received;
        Wide sent;
    };

    Destruction rule_;
    std::set<Address> created_;
    std::map<Address, Remains> remains_;
};

}  // namespace

void visit_transfers(const CallTree& tree, Destruction destruction,
                     const std::function<void(const NativeTransfer&)>& visit) {
    Destroyed destroyed(destruction);
    for (size_t index = 0; index < tree.frames.size(); ++index) {
        const Frame& frame = tree.frames[index];
        if (frame.reverted) continue;
        if (frame.is_creation()) destroyed.note_creation(*frame.to);
        const NativeTransfer transfer{index, *frame.from, frame.to, frame.value.value_or(Uint256())};
        const bool is_selfdestruct = frame.operation == Operation::selfdestruct;
        const bool names_itself = is_selfdestruct && frame.to == frame.from;
        if (frame.sends_value() && !names_itself) {
            visit(transfer);
            destroyed.note_transfer(transfer);
        }
        const bool is_destroyed = is_selfdestruct && destroyed.note_selfdestruct(*frame.from, index);
        if (is_destroyed && names_itself && frame.sends_value())
            visit({index, transfer.from, std::nullopt, transfer.value});
    }
    destroyed.visit_burns(visit);
}

}  // namespace chainkeep::execution
