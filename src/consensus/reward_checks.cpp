#include "consensus/reward_checks.hpp"

#include <cmath>
#include <numeric>
#include <ranges>

namespace chainkeep::consensus {
namespace {

/// No amount of gwei comes near this, and a committee's worth of them cannot overflow.
constexpr int64_t most_gwei = int64_t{1} << 48;

uint64_t read_amount(Json data, std::string_view key) {
    const uint64_t amount = data.read(key, parse_uint64);
    if (amount > most_gwei) throw BadData("{} is more than a block can earn", key);
    return amount;
}

/// Whether the penalties come to `seats` times `each`. A member whose balance has run out loses less, so then they
/// may come to fewer.
bool penalties_fit(const std::map<uint64_t, int64_t>& by_validator, int64_t each, uint64_t seats) {
    uint64_t counted = 0;
    bool has_run_out = false;
    for (const int64_t reward : by_validator | std::views::values) {
        if (reward > 0) continue;
        counted += (each - 1 - reward) / each;
        has_run_out |= reward == 0 || reward % each != 0;
    }
    return counted == seats || (has_run_out && counted < seats);
}

/// With no reward to go by, a seat's worth is the share of what was lost.
bool losses_are_even(const std::map<uint64_t, int64_t>& by_validator, uint64_t seats) {
    const auto rewards = by_validator | std::views::values;
    const int64_t lost = -std::ranges::fold_left(rewards, int64_t{0}, std::plus());
    if (seats == 0 || lost == 0) return lost == 0 && seats == 0;
    const int64_t each = lost / static_cast<int64_t>(seats);
    return std::ranges::contains(rewards, 0) ||
           (each > 0 && std::ranges::all_of(rewards, [&](int64_t reward) { return reward % each == 0; }));
}

class AttestationRewardCheck : public StreamCheck {
  public:
    explicit AttestationRewardCheck(const Subject& subject) {
        const ChainSpec& spec = subject.spec;
        const bool compounds = subject.position + 2 * spec.slots_per_epoch() > spec.start_of(Fork::electra);
        increment_ = std::max<uint64_t>(spec.number("EFFECTIVE_BALANCE_INCREMENT").value_or(1'000'000'000), 1);
        largest_balance_ = spec.number(compounds ? "MAX_EFFECTIVE_BALANCE_ELECTRA" : "MAX_EFFECTIVE_BALANCE")
                               .value_or(2048 * increment_);
    }

    void add(Json item) override {
        for (auto& [vote, amounts] : earned_) {
            const int64_t amount = item.read(vote, parse_int64);
            if (amount < 0 && vote == "head") throw BadData("a head vote has no penalty");
            if (amount > 0) amounts.insert(amount);
            if (amounts.size() > largest_balance_ / increment_)
                throw BadData("{} has more amounts than there are effective balances", vote);
        }
        const auto inactivity = item.find("inactivity");
        if (inactivity && !inactivity->scalar().empty() && item.read("inactivity", parse_int64) > 0)
            throw BadData("inactivity earns nothing");
    }

    /// Some nodes list the ideals of only a few balances, so the rest are scaled from the largest.
    void finish(Json data) const override {
        for (const auto& [vote, amounts] : earned_) {
            std::pair<int64_t, uint64_t> best{0, 0};
            for (const Json& ideal : data["ideal_rewards"].items())
                best = std::max(best, {ideal.read(vote, parse_int64), ideal.read("effective_balance", parse_uint64)});
            const auto [ideal, balance] = best;
            if (balance < increment_) continue;
            for (const int64_t amount : amounts) {
                if (!is_in_proportion(static_cast<double>(amount), static_cast<double>(ideal), balance))
                    throw BadData("a {} reward of {} does not fit the ideal, {} for {}", vote, amount, ideal, balance);
            }
        }
    }

  private:
    /// Each of the two amounts was rounded, by up to 1 gwei.
    bool is_in_proportion(double amount, double ideal, uint64_t balance) const {
        if (ideal <= 0) return false;
        const uint64_t increments = balance / increment_;
        const uint64_t most_increments = largest_balance_ / increment_;
        const double least = std::ceil(static_cast<double>(increments) * (amount - 1) / (ideal + 1));
        const double most = static_cast<double>(increments) * (amount + 1) / (ideal - 1);
        return least <= std::min(most, static_cast<double>(most_increments));
    }

    uint64_t increment_;
    uint64_t largest_balance_;
    std::map<std::string_view, std::set<int64_t>> earned_{{"head", {}}, {"source", {}}, {"target", {}}};
};

}  // namespace

void check_block_reward(const BlockFacts& block, Json data) {
    uint64_t sum = 0;
    for (const char* part : {"attestations", "sync_aggregate", "proposer_slashings", "attester_slashings"})
        sum += read_amount(data, part);
    if (read_amount(data, "total") != sum) throw BadData("total is not the sum of its parts, {}", sum);
    if (!block.contents) return;

    const BlockContents& contents = *block.contents;
    const uint64_t for_signers = read_amount(data, "sync_aggregate");
    if (contents.sync_signers == 0 ? for_signers != 0 : for_signers % contents.sync_signers != 0)
        throw BadData("sync_aggregate is not the same for each of the block's {} signers", contents.sync_signers);
    for (const char* kind : {"proposer_slashings", "attester_slashings"}) {
        if (!contents.operations.contains(kind) && read_amount(data, kind) != 0)
            throw BadData("it pays for {}, and the block has none", kind);
    }
}

void check_sync_rewards(const std::map<uint64_t, int64_t>& by_validator, uint64_t seats, uint64_t signers) {
    if (by_validator.size() > seats || signers > seats) throw BadData("the committee has only {} seats", seats);
    int64_t earned = 0;
    int64_t divisor = 0;
    for (const int64_t reward : by_validator | std::views::values) {
        if (reward > most_gwei || reward < -most_gwei) throw BadData("{} is more than a seat can earn or lose", reward);
        if (reward <= 0) continue;
        earned += reward;
        divisor = std::gcd(divisor, reward);
    }
    const uint64_t absent = seats - signers;
    if (earned == 0 && signers <= absent && losses_are_even(by_validator, absent - signers)) return;
    // A member that signed for one seat and not for another shows neither.
    for (uint64_t cancelled = 0; earned > 0 && cancelled < signers && cancelled <= absent; ++cancelled) {
        const auto paid = static_cast<int64_t>(signers - cancelled);
        const int64_t each = earned / paid;
        if (earned % paid == 0 && divisor % each == 0 && penalties_fit(by_validator, each, absent - cancelled)) return;
    }
    throw BadData("the rewards are not those of {} equal seats, of which the block says that {} signed", seats,
                  signers);
}

std::unique_ptr<StreamCheck> check_attestation_rewards(const Subject& subject) {
    return std::make_unique<AttestationRewardCheck>(subject);
}

}  // namespace chainkeep::consensus
