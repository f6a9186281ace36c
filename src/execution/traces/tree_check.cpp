#include "execution/traces/tree_check.hpp"

#include <algorithm>

#include "codec/hex.hpp"
#include "execution/derived_fields.hpp"
#include "execution/transaction.hpp"

namespace chainkeep::execution {
namespace {

constexpr Position mainnet_homestead = 1'150'000;
/// The types of Arbitrum's own transactions.
constexpr Range arbitrum_types{0x64, 0x6b};
/// EIP-7708: the address that logs each transfer of ether. Not every tracer shows those logs.
const Address transfer_logger = from_hex<20>("0xfffffffffffffffffffffffffffffffffffffffe");

/// Before EIP-2, a creation that could not pay for its code succeeded without any. Some tracers call that a failure,
/// and others show the code that it returned.
void mend_frontier_creations(CallTree& tree, const ProvenTransaction& tx) {
    constexpr uint64_t gas_a_code_byte = 200;
    for (Frame& frame : tree.frames | std::views::filter(&Frame::is_creation)) {
        if (frame.output && frame.gas_used.value_or(no_end) < gas_a_code_byte * frame.output->size())
            frame.output.emplace();
        if (!frame.error.contains("code storage out of gas")) continue;
        frame.error.clear();
        frame.output.emplace();
        if (frame.to.value_or(Address()) == Address()) frame.to = frame.depth == 0 ? tx.contract_address : std::nullopt;
    }
}

/// From Cancun, an older contract that names itself in a self-destruct changes nothing. revm then leaves the frame
/// blank, or fills it from the last transfer to that contract.
void mend_idle_selfdestruct(Frame& frame, const Address& account) {
    if (frame.operation != Operation::selfdestruct || frame.from.value_or(account) == account) return;
    if (frame.from != Address() && frame.to != account) return;
    frame.from = frame.to = account;
    frame.value.reset();
}

/// What a tracer left out of a system transaction's top frame comes from the transaction.
void complete_top(Frame& top, const ProvenTransaction& tx) {
    if (top.operation == Operation::unknown) {
        top.operation = tx.to ? Operation::call : Operation::create;
        std::tie(top.from, top.to, top.value) = std::tie(tx.from, tx.to, tx.value);
    }
    if (tx.status == 0U && top.error.empty()) top.error = "failed";
}

void check_members(const Frame& frame) {
    if (frame.operation == Operation::unknown || frame.operation == Operation::reward)
        throw UnusableReply("it has no known type");
    if (frame.operation == Operation::selfdestruct &&
        (!frame.from || !frame.to || (!frame.value && frame.to != frame.from)))
        throw UnusableReply("a self-destruct lacks its beneficiary or its balance");
    if (!frame.from || (!frame.to && (frame.error.empty() || !frame.is_creation())))
        throw UnusableReply("it lacks an address");
}

/// A frame whose children may still come.
struct Caller {
    const Frame* frame;
    /// The account that its code runs as. A creation that failed may not tell.
    std::optional<Address> account;
    bool is_static = false;
};

void check_child(const Frame& frame, const Caller& caller) {
    if (caller.frame->operation == Operation::selfdestruct) throw BadData("it is inside a self-destruct");
    if (frame.from != caller.account.value_or(*frame.from))
        throw BadData("it is not from the account that its caller runs as");
    if (caller.is_static && !frame.reverted && (frame.sends_value() || frame.is_creation()))
        throw BadData("it changes the state inside a static call");
}

void check_frames(CallTree& tree, Destruction destruction, bool follows_the_evm) {
    std::vector<Caller> callers;
    for (size_t index = 0; index < tree.frames.size(); ++index) {
        Frame& frame = tree.frames[index];
        callers.resize(frame.depth);
        frame.reverted = !frame.error.empty() || (!callers.empty() && callers.back().frame->reverted);
        if (destruction != Destruction::any && !callers.empty() && callers.back().account)
            mend_idle_selfdestruct(frame, *callers.back().account);
        within(index, [&] {
            check_members(frame);
            if (follows_the_evm && !callers.empty()) check_child(frame, callers.back());
        });
        const bool is_static =
            frame.operation == Operation::staticcall || (!callers.empty() && callers.back().is_static);
        callers.push_back({&frame,
                           frame.borrows_code()                          ? frame.from
                           : frame.is_creation() && !frame.error.empty() ? std::nullopt
                                                                         : frame.to,
                           is_static});
    }
}

/// A contract that was made in this transaction has a nonce of at most 1 more than the creations that it has tried.
void check_created_addresses(const CallTree& tree) {
    std::map<Address, uint64_t> highest_nonces;
    for (const Frame& frame : tree.frames | std::views::filter(&Frame::is_creation)) {
        if (const auto creator = highest_nonces.find(*frame.from); creator != highest_nonces.end()) {
            const auto nonces = std::views::iota(uint64_t{0}, ++creator->second) | std::views::reverse;
            const auto gives_it = [&](uint64_t nonce) { return created_address(*frame.from, nonce) == frame.to; };
            if (frame.operation == Operation::create && !frame.reverted && std::ranges::none_of(nonces, gives_it))
                throw BadData("{} is no address that {} could create", to_hex(*frame.to), to_hex(*frame.from));
        }
        if (frame.to && !frame.reverted) highest_nonces.emplace(*frame.to, 1);
    }
}

/// The logs of the frames that took effect, in the order that they were logged if each has its position.
std::vector<TracedLog> effective_logs(const CallTree& tree) {
    // The index of the frame after all that each one opened.
    std::vector<size_t> ends(tree.frames.size(), tree.frames.size());
    std::vector<size_t> open;
    for (size_t index = 0; index < tree.frames.size(); open.push_back(index++)) {
        for (; open.size() > tree.frames[index].depth; open.pop_back()) ends[open.back()] = index;
    }
    // A log comes before the next frame to start. Among those before one frame, the deepest frame's come first.
    std::multimap<std::pair<size_t, int64_t>, TracedLog> in_order;
    struct {
        size_t frame = no_end;
        uint64_t calls = 0;
        size_t next = 0;
    } at;
    for (const TracedLog& log : tree.logs) {
        if (tree.frames[log.frame].reverted || log.address == transfer_logger) continue;
        if (at.frame != log.frame || at.calls > log.position.value_or(0)) at = {log.frame, 0, log.frame + 1};
        for (; at.calls < log.position.value_or(0) && at.next < ends[log.frame]; ++at.calls) at.next = ends[at.next];
        in_order.emplace(std::pair(at.next, -int64_t{tree.frames[log.frame].depth}), log);
    }
    return in_order | std::views::values | std::ranges::to<std::vector>();
}

bool is_subsequence(const std::vector<uint64_t>& some, const std::vector<uint64_t>& all) {
    auto next = some.begin();
    for (const uint64_t one : all) next += next != some.end() && *next == one ? 1 : 0;
    return next == some.end();
}

}  // namespace

bool TreeCheck::is_system(const ProvenTransaction& tx) const {
    if (chain_.family() == Family::ethereum) return false;
    // A deposit that succeeds runs as any call does.
    if (tx.type == std::to_underlying(op_deposit)) return tx.status != 1U;
    return arbitrum_types.contains(tx.type.value_or(0)) || may_lack_a_tree(tx);
}

/// These are Polygon's state syncs, and the OP stack's refunds.
bool TreeCheck::may_lack_a_tree(const ProvenTransaction& tx) const {
    return chain_.family() != Family::ethereum &&
           (tx.from.value_or(Address()) == Address() || tx.type == std::to_underlying(op_post_execution));
}

size_t TreeCheck::pair_with_transaction(const CallTree& tree) {
    const auto& all = block_.transactions;
    if (tree.block_hash.value_or(block_.subject.hash) != block_.subject.hash)
        throw BadData("it has traces of the block {}", to_hex(*tree.block_hash));
    const auto is_of = [&](const ProvenTransaction& tx) { return tree.transaction_hash.value_or(tx.hash) == tx.hash; };
    while (next_ < all.size() && !is_of(all[next_]) && may_lack_a_tree(all[next_])) ++next_;
    if (next_ == all.size())
        throw BadData("it has more trees than the block has transactions, which is {}", all.size());
    if (!is_of(all[next_]) || tree.transaction_index.value_or(next_) != next_)
        throw BadData("it has another tree in the place of transaction {}", next_);
    return next_++;
}

size_t TreeCheck::check(CallTree& tree) {
    const size_t index = pair_with_transaction(tree);
    const ProvenTransaction& tx = block_.transactions[index];
    if (chain_.id == 1 && block_.subject.number < mainnet_homestead) mend_frontier_creations(tree, tx);
    if (is_system(tx)) complete_top(tree.frames.front(), tx);
    // Arbitrum shows the ether that its precompiles move as frames of no instruction.
    for (Frame& frame : tree.frames | std::views::drop(chain_.runs_plain_evm() ? tree.frames.size() : 1)) {
        if (frame.operation == Operation::unknown) frame.operation = Operation::call;
    }
    within(fmt::format("transactions[{}].frames", index), [&] {
        check_frames(tree, block_.destruction, chain_.runs_plain_evm() && !is_system(tx));
        if (is_system(tx)) return;
        check_top(tree, tx);
        if (chain_.runs_plain_evm()) check_created_addresses(tree);
        check_logs(tree, tx);
    });
    return index;
}

void TreeCheck::check_top(const CallTree& tree, const ProvenTransaction& tx) const {
    const Frame& top = tree.frames.front();
    const auto require = [](bool agrees, std::string_view what) {
        if (!agrees) throw BadData("its top frame has another {} than the transaction and its receipt", what);
    };
    const auto agree = [](const auto& proven, const auto& traced) { return !proven || proven == traced; };
    require(tx.to ? top.operation == Operation::call : top.is_creation(), "type");
    require(agree(tx.from, top.from), "sender");
    require(tx.to ? top.to == tx.to : top.reverted || agree(tx.contract_address, top.to), "recipient");
    require(agree(tx.value, top.value.value_or(Uint256())), "value");
    require(agree(tx.input_digest, digest_of(as_bytes(top.input))), "input");
    require(agree(tx.status, top.reverted ? 0U : 1U), "outcome");
    if (!chain_.runs_plain_evm() || tx.type == std::to_underlying(op_deposit)) return;
    // Before Byzantium a receipt has no status, but a failure took all the gas.
    require(tx.status || !top.reverted || tx.gas_used == tx.gas, "outcome");
    // Other tracers leave out the intrinsic gas, and may leave out the refund.
    require(top.gas <= tx.gas, "gas");
    require(!tree.is_nested || top.gas != tx.gas || agree(tx.gas_used, top.gas_used), "gas used");
}

void TreeCheck::check_logs(const CallTree& tree, const ProvenTransaction& tx) {
    std::vector<uint64_t> proven;
    for (const auto& log : tx.logs) {
        if (log.address != transfer_logger) proven.push_back(log.digest);
    }
    if (tree.logs.empty()) {
        if (!proven.empty() && chain_.runs_plain_evm() && !first_without_logs_) first_without_logs_ = next_ - 1;
        return;
    }
    has_given_logs_ = true;
    const std::vector<TracedLog> logs = effective_logs(tree);
    auto traced = logs | std::views::transform(&TracedLog::digest) | std::ranges::to<std::vector>();
    if (!std::ranges::all_of(logs, [](const TracedLog& log) { return log.position.has_value(); })) {
        std::ranges::sort(traced);
        std::ranges::sort(proven);
    }
    // Other chains add logs outside the EVM, as Polygon does for each fee.
    if (chain_.runs_plain_evm() ? traced != proven : !is_subsequence(traced, proven))
        throw BadData("the {} logs of its frames that took effect are not the receipt's {}", traced.size(),
                      proven.size());
}

void TreeCheck::finish() {
    for (; next_ < block_.transactions.size(); ++next_) {
        if (!may_lack_a_tree(block_.transactions[next_])) throw BadData("it has no tree for transaction {}", next_);
    }
    if (has_given_logs_ && first_without_logs_)
        throw BadData("the frames of transaction {} have none of its receipt's logs", *first_without_logs_);
}

}  // namespace chainkeep::execution
