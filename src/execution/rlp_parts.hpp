#pragma once

#include "codec/rlp.hpp"
#include "execution/header.hpp"
#include "execution/receipt.hpp"
#include "execution/transaction.hpp"

/// Reads the parts of a block from RLP, as Ethereum encodes them. Each points into its bytes, and throws BadData.
namespace chainkeep::execution {

/// Its hash is that of `encoded`.
Header decode_header(ByteView encoded);

/// The EIP-2718 encodings in a list of transactions or of receipts, where a typed one is wrapped as a string.
std::vector<ByteView> unwrap_typed(rlp::Reader list);
/// Appends one to such a list's items.
void append_wrapped(std::string& items, ByteView encoded);

/// All but its hash.
RpcTransaction decode_whole_transaction(ByteView encoded);

/// Its logs are kept in `arena`.
Receipt decode_receipt(ByteView encoded, Arena& arena);

/// The list of receipts that the root covers, from the list of `[type, outcome, cumulative gas, logs]` of EIP-7642.
std::string widen_slim_receipts(ByteView slim);

}  // namespace chainkeep::execution
