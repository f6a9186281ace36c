#include "execution/rlp_parts.hpp"

#include "codec/hash.hpp"

namespace chainkeep::execution {
namespace {

constexpr size_t bloom_bytes = 256;
constexpr size_t nonce_bytes = 8;

ByteView bytes_of_size(rlp::Reader& fields, size_t size) {
    const ByteView bytes = fields.bytes();
    if (bytes.size() != size) throw BadData("expected {} bytes, got {}", size, bytes.size());
    return bytes;
}

/// A nonce has 8 bytes, and the AuRa signature that stood in its place until Gnosis merged has 65.
void decode_seal(rlp::Reader& fields, Header& header) {
    rlp::Reader ahead = fields;
    ahead.item();
    if (ahead.bytes().size() == nonce_bytes) {
        header.mix_hash = fields.fixed<32>();
        header.nonce = fields.bytes();
    } else {
        header.aura_step = fields.uint64();
        header.aura_signature = fields.bytes();
    }
}

/// Each fork has added its fields at the end.
void decode_later_fields(rlp::Reader& fields, Header& header) {
    if (!fields.empty()) header.base_fee_per_gas = fields.uint256();
    if (!fields.empty()) header.withdrawals_root = fields.fixed<32>();
    if (!fields.empty()) header.blob_gas_used = fields.uint64();
    if (!fields.empty()) header.excess_blob_gas = fields.uint64();
    if (!fields.empty()) header.parent_beacon_block_root = fields.fixed<32>();
    if (!fields.empty()) header.requests_hash = fields.fixed<32>();
    if (!fields.empty()) header.block_access_list_hash = fields.fixed<32>();
    if (!fields.empty()) header.slot_number = fields.uint64();
    fields.expect_end();
}

std::vector<Access> decode_access_list(rlp::Reader list) {
    std::vector<Access> accesses;
    while (!list.empty()) {
        rlp::Reader fields = list.list();
        Access& access = accesses.emplace_back(fields.fixed<20>());
        for (rlp::Reader keys = fields.list(); !keys.empty();) access.storage_keys.push_back(keys.fixed<32>());
        fields.expect_end();
    }
    return accesses;
}

Authorization decode_authorization(rlp::Reader fields) {
    const Authorization authorization{
        fields.uint256(), fields.fixed<20>(), fields.uint64(), {fields.uint64(), fields.uint256(), fields.uint256()}};
    fields.expect_end();
    return authorization;
}

Log decode_log(rlp::Reader fields, Arena& arena) {
    Log log{fields.fixed<20>()};
    rlp::Reader listed = fields.list();
    const size_t count = listed.count();
    if (count > Log::most_topics) throw BadData("a log has {} topics", count);
    Hash* topics = std::pmr::polymorphic_allocator<Hash>(&arena).allocate(count);
    for (size_t i = 0; i < count; ++i) std::construct_at(topics + i, listed.fixed<32>());
    log.topics = {topics, count};
    log.data = fields.bytes();
    fields.expect_end();
    return log;
}

std::span<const Log> decode_logs(rlp::Reader list, Arena& arena) {
    const size_t count = list.count();
    // A log has at least an address, so a longer list is refused before there is room made for it.
    if (count > list.rest().size() / sizeof(Address)) throw BadData("a log is too short");
    Log* logs = std::pmr::polymorphic_allocator<Log>(&arena).allocate(count);
    for (size_t i = 0; i < count; ++i) std::construct_at(logs + i, decode_log(list.list(), arena));
    return {logs, count};
}

/// The status of EIP-658, or the state root that it replaced, and then the gas.
Receipt decode_outcome(rlp::Reader& fields) {
    Receipt receipt;
    if (rlp::Reader(fields).bytes().size() == sizeof(Hash)) {
        receipt.state_root = fields.fixed<32>();
    } else {
        receipt.status = fields.uint64();
    }
    receipt.cumulative_gas_used = fields.uint64();
    return receipt;
}

}  // namespace

Header decode_header(ByteView encoded) {
    rlp::Reader fields = rlp::only_list(encoded);
    Header header{.parent_hash = fields.fixed<32>(),
                  .ommers_hash = fields.fixed<32>(),
                  .miner = fields.fixed<20>(),
                  .state_root = fields.fixed<32>(),
                  .transactions_root = fields.fixed<32>(),
                  .receipts_root = fields.fixed<32>(),
                  .logs_bloom = bytes_of_size(fields, bloom_bytes),
                  .difficulty = fields.uint256(),
                  .number = fields.uint64(),
                  .gas_limit = fields.uint64(),
                  .gas_used = fields.uint64(),
                  .timestamp = fields.uint64(),
                  .extra_data = fields.bytes(),
                  .hash = keccak256(encoded)};
    decode_seal(fields, header);
    decode_later_fields(fields, header);
    header.check_bounds();
    return header;
}

std::vector<ByteView> unwrap_typed(rlp::Reader list) {
    // No transaction or receipt is shorter, which bounds the memory that a list can ask for.
    constexpr size_t shortest = 10;
    std::vector<ByteView> encodings;
    while (!list.empty()) {
        const bool is_legacy = list.is_at_list();
        const ByteView encoded = encodings.emplace_back(is_legacy ? list.item() : list.bytes());
        if (encoded.size() < shortest || is_legacy != (transaction_type(encoded) == TransactionType::legacy))
            throw BadData("item {} is no EIP-2718 envelope", encodings.size() - 1);
    }
    return encodings;
}

void append_wrapped(std::string& items, ByteView encoded) {
    if (transaction_type(encoded) != TransactionType::legacy) return rlp::append_bytes(items, encoded);
    items += as_text(encoded);
}

RpcTransaction decode_whole_transaction(ByteView encoded) {
    RpcTransaction tx{decode_transaction(encoded)};
    tx.type_number = std::to_underlying(tx.type);
    tx.has_nonce = tx.has_gas = tx.has_value = tx.has_input = tx.is_encodable = true;
    tx.proven_encoding = encoded;
    if (tx.type == TransactionType::legacy) return tx;

    // The access list is the first list among the fields.
    rlp::Reader fields(tx.signed_fields);
    while (!fields.is_at_list()) fields.bytes();
    tx.access_list = decode_access_list(fields.list());
    if (tx.type != TransactionType::set_code) return tx;
    for (rlp::Reader list = fields.list(); !list.empty();)
        tx.authorizations.push_back(decode_authorization(list.list()));
    return tx;
}

Receipt decode_receipt(ByteView encoded, Arena& arena) {
    rlp::Reader fields = rlp::only_list(encoded.subspan(transaction_type(encoded) == TransactionType::legacy ? 0 : 1));
    Receipt receipt = decode_outcome(fields);
    receipt.bloom = bytes_of_size(fields, bloom_bytes);
    receipt.logs = decode_logs(fields.list(), arena);
    fields.expect_end();
    return receipt;
}

std::string widen_slim_receipts(ByteView slim) {
    // Each gains a bloom, so that a short list could else take a great deal of memory.
    constexpr size_t most_receipts = 100'000;
    rlp::Reader list = rlp::only_list(slim);
    if (list.count() > most_receipts) throw BadData("it has over {} receipts", most_receipts);
    Arena arena;
    std::string items;
    for (std::string encoded; !list.empty(); encoded.clear()) {
        rlp::Reader fields = list.list();
        const uint64_t type = fields.uint64();
        if (type > std::to_underlying(TransactionType::set_code)) throw BadData("receipt type {:#x} is unknown", type);
        Receipt receipt = decode_outcome(fields);
        receipt.logs = decode_logs(fields.list(), arena);
        fields.expect_end();
        receipt.encode(encoded, static_cast<TransactionType>(type), {.state_root = receipt.state_root.has_value()},
                       Bloom::from_logs);
        append_wrapped(items, as_bytes(encoded));
    }
    rlp::close_list(items, 0);
    return items;
}

}  // namespace chainkeep::execution
