#pragma once

#include <optional>

#include "codec/number.hpp"

/// What the OP stack charges beside gas, as in "Fees" of the exec-engine.md of each fork in its specs.
namespace chainkeep::execution {

/// What sets those fees in one block. Each fork has some of these.
struct L1FeeParameters {
    std::optional<Uint256> base_fee;
    /// Before Ecotone.
    std::optional<Uint256> overhead;
    std::optional<double> fee_scalar;
    /// From Ecotone.
    std::optional<Uint256> blob_base_fee;
    std::optional<uint64_t> base_fee_scalar;
    std::optional<uint64_t> blob_base_fee_scalar;
    /// From Isthmus.
    std::optional<uint64_t> operator_fee_scalar;
    std::optional<uint64_t> operator_fee_constant;
};

struct L1Cost {
    /// Nothing if it does not fit.
    std::optional<Uint256> fee;
    uint64_t gas = 0;
};

/// The call with which the first deposit of a block sets the parameters.
class L1Attributes {
  public:
    /// Nothing for a call that we do not know. Only before Regolith is the deposit a system transaction.
    static std::optional<L1Attributes> decode(ByteView input, bool is_system);

    const L1FeeParameters& parameters() const { return parameters_; }
    /// Ecotone and Fjord have the same call, so the caller must tell them apart.
    L1Cost l1_cost(ByteView encoded_transaction, bool is_fjord) const;
    Uint256 operator_fee(uint64_t gas_used) const;

  private:
    enum class Fork : uint8_t { bedrock, regolith, ecotone, isthmus, jovian };

    Fork fork_{};
    L1FeeParameters parameters_;
    /// `fee_scalar` in millionths, which is exact.
    Uint256 scalar_;
};

}  // namespace chainkeep::execution
