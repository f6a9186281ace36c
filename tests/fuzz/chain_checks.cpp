// The replies of both layers' nodes, from bytes to rows.

#include <sstream>

#include "checks.hpp"
#include "codec/text.hpp"
#include "consensus/blocks/loader.hpp"
#include "consensus/datasets/all.hpp"
#include "consensus/reply_reader.hpp"
#include "era/format.hpp"
#include "execution/loader.hpp"
#include "ssz_encoder.hpp"

namespace chainkeep::fuzz {
namespace {

using namespace consensus;

/// The engine makes rows only of the slot that it asked for, which is never beyond this.
constexpr Position last_slot = 1 << 30;

struct Written {
    std::map<std::string, size_t> counts;
    std::map<std::string, std::string> cells;

    bool operator==(const Written&) const = default;
};

/// A store sends these on unchecked.
void require_whole(const Column& column, const Cells& cells, size_t count) {
    require(cells.present.size() == (column.nullable ? count : 0));
    if (!is_text(column.type)) return;
    require(cells.text_offsets.size() == count + 1);
    require(readable_text(as_bytes(cells.values)) == cells.values);
}

/// The derived rows that `fill` adds.
Written rows_of(const std::function<void(Batch&)>& fill) {
    std::deque<Rows> all;
    Batch batch([&](const Rows& rows) { all.push_back(rows); });
    fill(batch);
    batch.flush();
    Written written;
    for (const Rows& rows : all) {
        for (size_t i = 0; i < rows.columns.size(); ++i)
            require_whole(rows.table->columns[i], rows.columns[i], rows.count);
        if (rows.table->name.starts_with("raw_")) continue;
        written.counts[rows.table->name] += rows.count;
        for (const Cells& cells : rows.columns) written.cells[rows.table->name] += cells.values;
    }
    return written;
}

Written rows_of(Record& record) {
    return rows_of([&](Batch& batch) {
        record.add_rows(batch, {.raw = true, .derived = true, .options = {{"senders", "true"}}});
    });
}

std::string reply_of(const Encoded& data) {
    return R"({"data":)" + data.json + "}";
}

/// What is read from one wire and written to the other gives the same root and rows. SSZ has one form for a value.
bool check_block(Wire wire, std::string_view block_reply, std::string_view envelope_reply, const ChainSpec& spec) {
    const auto record =
        attempt([&] { return std::make_unique<BlockRecord>(Reply{std::string(block_reply), wire}, spec); });
    if (!record) return false;
    const Block& block = (*record)->block();
    const bool from_ssz = wire == Wire::ssz;
    const Wire other_wire = from_ssz ? Wire::json : Wire::ssz;
    const Wires wires = wires_of(block);
    require(!from_ssz || wires.ssz == block_reply);
    BlockRecord other({from_ssz ? wires.json : wires.ssz, other_wire}, spec);
    require(other.block().root == block.root);

    if (block.bid() != nullptr && !envelope_reply.empty()) {
        if (!attempt([&] { return (*record)->add_envelope({std::string(envelope_reply), wire}), true; })) return false;
        const Encoded envelope = encode(Signed<ExecutionPayloadEnvelope>{{}, *block.envelope}, *block.preset);
        other.add_envelope({from_ssz ? reply_of(envelope) : envelope.ssz, other_wire});
    }
    require(block.link().position > last_slot || rows_of(**record) == rows_of(other));
    return true;
}

/// A spec that is accepted can be calculated with, and decoded by.
bool check_spec(std::string_view genesis, std::string_view reply, std::string_view block) {
    const auto spec = attempt([&] { return ChainSpec(Genesis(std::string(genesis)), std::string(reply)); });
    if (!spec) return false;
    require(spec->slots_a_day() > 0 && !spec->genesis().network_id().empty());
    for (const ScheduledFork& fork : spec->forks()) {
        if (!fork.slot) continue;
        require(spec->fork_at(*fork.slot).epoch == fork.epoch);
        require(spec->first_slot_from(spec->time_of(*fork.slot)) <= *fork.slot);
    }
    return check_block(Wire::json, block, "", *spec);
}

/// A transaction that is written from its JSON is read back the same by the decoder of payloads.
void require_same_from_rlp(const execution::RpcTransaction& tx) {
    if (!tx.is_signed() || !tx.is_encodable || (tx.type != TransactionType::legacy && !tx.chain_id)) return;
    std::string encoded;
    tx.encode(encoded);
    const auto fields = [](const Transaction& of) {
        return std::tuple(of.type, of.chain_id, of.nonce, of.gas_price, of.max_priority_fee_per_gas, of.max_fee_per_gas,
                          of.gas, of.to, of.value, as_text(of.input), of.max_fee_per_blob_gas, of.blob_versioned_hashes,
                          of.signature.y_parity, of.signature.r, of.signature.s);
    };
    require(fields(decode_transaction(as_bytes(encoded))) == fields(tx));
}

}  // namespace

const ChainSpec& devnet_spec() {
    static const ChainSpec spec(Genesis(R"({"data": {"genesis_time": "1700000000", "genesis_fork_version": "0x00000000",
            "genesis_validators_root": ")" +
                                        to_hex(Hash{}) + R"("}})"),
                                R"({"data": {"SECONDS_PER_SLOT": "12", "SLOTS_PER_EPOCH": "8", "ALTAIR_FORK_EPOCH": "2",
            "BELLATRIX_FORK_EPOCH": "4", "CAPELLA_FORK_EPOCH": "6", "DENEB_FORK_EPOCH": "8", "ELECTRA_FORK_EPOCH": "10",
            "FULU_FORK_EPOCH": "12", "GLOAS_FORK_EPOCH": "16", "MAX_COMMITTEES_PER_SLOT": "4", "PTC_SIZE": "16",
            "SYNC_COMMITTEE_SIZE": "32", "MAX_WITHDRAWALS_PER_PAYLOAD": "4", "FIELD_ELEMENTS_PER_BLOB": "1",
            "SLOTS_PER_HISTORICAL_ROOT": "64"}})");
    return spec;
}

Wires wires_of(const Block& block) {
    const Encoded encoded = encode(Signed<BeaconBlock>{{}, block.message, block.signature}, *block.preset);
    return {encoded.ssz, reply_of(encoded)};
}

/// A block, and its envelope if it has one.
bool check_beacon_ssz(std::string_view input) {
    const auto [block, envelope] = parts_of<2>(input);
    return check_block(Wire::ssz, block, envelope, devnet_spec());
}

/// The same; or a header; or the genesis, the spec and a block.
bool check_beacon_json(std::string_view input) {
    const auto [first, second, third] = parts_of<3>(input);
    if (!third.empty()) return check_spec(first, second, third);
    return check_block(Wire::json, first, second, devnet_spec()) || attempt([&] { return decode_header(first); });
}

/// A dataset's name, a slot, its block's proposer, root and commitments, and the reply.
bool check_datasets(std::string_view input) {
    const auto [name, slot, proposer, root, commitments, reply] = parts_of<6>(input);
    const auto datasets = all_datasets();
    const auto found = std::ranges::find(datasets, name, [](const Dataset* one) { return one->info.name; });
    const auto block = attempt([&] {
        BlockFacts facts{parse_uint64(slot) % last_slot, from_hex(root), {}, {}, parse_uint64(proposer)};
        for (const auto& item : std::views::split(commitments, ','))
            facts.commitments.push_back(from_hex<48>(std::string_view(item)));
        return facts;
    });
    if (found == datasets.end() || !(*found)->asks_a_node() || !block) return false;

    const Dataset& dataset = **found;
    const ValidatorFilter everyone;
    const Subject subject{
        cell_of(block->slot, dataset.unit(devnet_spec())).begin, devnet_spec(), everyone, {&*block, 1}};
    const auto read = [&](size_t step) {
        return attempt<Error>([&] {
            return rows_of([&](Batch& batch) {
                ReplyReader reader(dataset, subject, {.raw = true}, batch);
                for (size_t at = 0; at < reply.size(); at += step) reader.feed(reply.substr(at, step));
                reader.finish();
            });
        });
    };
    auto written = read(reply.size());
    require(written == read(1 + reply.size() % 97));
    if (!written || dataset.streamed.read == nullptr) return written.has_value();

    // What was streamed is what a parser of the whole finds.
    const JsonDocument whole(reply);
    const Json data = whole.root()["data"];
    const Json array = dataset.streamed.array == "data" ? data : data[dataset.streamed.array];
    require(written->counts[dataset.info.derived.front()->name] == array.items().size());
    return true;
}

/// A chain's id, a block's RLP and that of its receipts.
bool check_execution_rlp(std::string_view input) {
    const auto [id, encoded, receipts] = parts_of<3>(input);
    const auto record = attempt([&] {
        auto read = std::make_unique<execution::BlockRecord>(
            execution::Rlp{std::string(encoded)},
            execution::Chain{attempt([&] { return parse_uint64(id); }).value_or(0)});
        read->add_receipts(execution::Rlp{std::string(receipts)});
        return read;
    });
    if (!record) return false;
    // The encoders of the JSON path share nothing with these decoders, and must give the same bytes.
    const execution::Block& block = (*record)->block();
    require(block.header.compute_hash() == block.header.hash);
    for (const auto& tx : block.transactions) {
        std::string again;
        tx.encode(again);
        require(again == as_text(tx.proven_encoding));
    }
    require(rows_of(**record).counts["transactions"] == block.transactions.size());
    return true;
}

/// A byte that chooses `.era1`, `.ere` or `.era`, and then a file.
bool check_era(std::string_view input) {
    if (input.empty()) return false;
    const era::FileName name{.extension = std::array{era::Extension::era1, era::Extension::ere, era::Extension::era}.at(
                                 static_cast<uint8_t>(input.front()) % 3),
                             .era = 0};
    const auto format =
        name.layer() == Layer::consensus ? era::format_of(devnet_spec()) : era::format_of(execution::Chain{31'337});
    std::istringstream stream(std::string(input.substr(1)));
    era::E2Store file(stream);
    attempt([&] { return format->peek(file, name); });
    const auto contents = attempt([&] { return format->open(file, name); });
    if (!contents) return false;

    std::optional<Link> last;
    const auto check_link = [&](Record& record) {
        const Link link = record.link();
        require(contents->range.contains(link.position) &&
                (!last || (link.position > last->position && link.parent == last->hash)));
        last = link;
        rows_of(record);
    };
    const auto edges = attempt<Unusable>([&] { return format->read(file, *contents, contents->range, check_link); });
    if (edges && last) require(edges->last == last->hash);
    return edges.has_value();
}

/// A chain's id, a block and its receipts.
bool check_execution(std::string_view input) {
    const auto [id, block_json, receipts_json] = parts_of<3>(input);
    const auto read = [&](execution::Chain chain) {
        return attempt([&] {
            auto record = std::make_unique<execution::BlockRecord>(SharedJson(block_json), chain);
            record->add_receipts(SharedJson(receipts_json));
            return record;
        });
    };
    const auto named = read({.id = attempt([&] { return parse_uint64(id); }).value_or(0)});
    if (named) rows_of(**named);

    // An unknown chain lets a block with wrong hashes through to its rows, but never as verified.
    const auto lenient = read({});
    if (!lenient) return false;
    const execution::Block& block = (*lenient)->block();
    require(read({.strict = true}).has_value() == !block.unverified_reason);
    require(execution::BriefHeader(JsonDocument(block_json).root(), {}).link.hash == block.header.hash);
    for (const auto& tx : block.transactions) require_same_from_rlp(tx);
    if (!named) require(rows_of(**lenient).counts["transactions"] == block.transactions.size());
    return true;
}

}  // namespace chainkeep::fuzz
