#include "execution/l1_fee.hpp"

#include <algorithm>

#include "codec/fastlz.hpp"
#include "execution/wide_integer.hpp"

namespace chainkeep::execution {
namespace {

constexpr uint64_t million = 1'000'000;

/// EIP-2028.
constexpr uint64_t zero_byte_gas = 4;
constexpr uint64_t other_byte_gas = 16;

uint64_t calldata_gas(ByteView bytes) {
    const auto zeros = static_cast<uint64_t>(std::ranges::count(bytes, 0));
    return zeros * zero_byte_gas + (bytes.size() - zeros) * other_byte_gas;
}

/// Fjord's estimate of what a transaction adds to a batch, in millionths of a byte.
uint64_t estimated_size(ByteView bytes) {
    constexpr int64_t intercept = -42'585'600;
    constexpr int64_t coefficient = 836'500;
    constexpr int64_t least = 100'000'000;
    return std::max(least, intercept + coefficient * static_cast<int64_t>(fastlz_size(bytes)));
}

}  // namespace

/// The selectors and layouts are those of deposits.md, and of the l1-attributes.md of Ecotone, Isthmus and Jovian.
std::optional<L1Attributes> L1Attributes::decode(ByteView input, bool is_system) {
    const auto number = [&](size_t offset, size_t size) { return uint64_from_big_endian(input.subspan(offset, size)); };
    const auto word = [&](size_t offset) { return Uint256::from_big_endian(input.subspan(offset, 32)); };
    const auto is_call = [&](uint64_t selector, size_t size) {
        return input.size() == size && number(0, 4) == selector;
    };

    L1Attributes call;
    L1FeeParameters& parameters = call.parameters_;
    if (is_call(0x015d8eb9, 260)) {
        call.fork_ = is_system ? Fork::bedrock : Fork::regolith;
        parameters.base_fee = word(68);
        parameters.overhead = word(196);
        call.scalar_ = word(228);
        parameters.fee_scalar = call.scalar_.to_double() / million;
        return call;
    }
    if (is_call(0x440a5e20, 164)) {
        call.fork_ = Fork::ecotone;
    } else if (is_call(0x098999be, 176)) {
        call.fork_ = Fork::isthmus;
    } else if (is_call(0x3db6be2b, 178)) {
        call.fork_ = Fork::jovian;
    } else {
        return std::nullopt;
    }
    parameters.base_fee_scalar = number(4, 4);
    parameters.blob_base_fee_scalar = number(8, 4);
    parameters.base_fee = word(36);
    parameters.blob_base_fee = word(68);
    if (call.fork_ >= Fork::isthmus) {
        parameters.operator_fee_scalar = number(164, 4);
        parameters.operator_fee_constant = number(168, 8);
    }
    return call;
}

L1Cost L1Attributes::l1_cost(ByteView encoded_transaction, bool is_fjord) const {
    const Wide base_fee = widen(*parameters_.base_fee);
    if (fork_ < Fork::ecotone) {
        constexpr uint64_t signature_bytes = 68;
        const Wide gas = widen(*parameters_.overhead) + calldata_gas(encoded_transaction) +
                         (fork_ == Fork::bedrock ? signature_bytes * other_byte_gas : 0);
        return {narrow(gas * base_fee * widen(scalar_) / million), static_cast<uint64_t>(gas & UINT64_MAX)};
    }
    // For a byte, in millionths of a wei.
    const Wide price = base_fee * other_byte_gas * *parameters_.base_fee_scalar +
                       widen(*parameters_.blob_base_fee) * *parameters_.blob_base_fee_scalar;
    if (fork_ == Fork::ecotone && !is_fjord) {
        const uint64_t gas = calldata_gas(encoded_transaction);
        return {narrow(price * gas / (other_byte_gas * million)), gas};
    }
    const uint64_t size = estimated_size(encoded_transaction);
    return {narrow(price * size / (million * million)), size * other_byte_gas / million};
}

Uint256 L1Attributes::operator_fee(uint64_t gas_used) const {
    if (fork_ < Fork::isthmus) return {};
    const Wide scaled = Wide(gas_used) * *parameters_.operator_fee_scalar;
    return *narrow((fork_ == Fork::jovian ? scaled * 100 : scaled / million) + *parameters_.operator_fee_constant);
}

}  // namespace chainkeep::execution
