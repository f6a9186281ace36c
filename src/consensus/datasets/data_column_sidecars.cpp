#include <map>

#include "codec/hash.hpp"
#include "consensus/datasets/all.hpp"

namespace chainkeep::consensus {
namespace {

/// A list of byte strings, as far as the table tells of it.
struct Digest {
    explicit Digest(const auto& items) : count(static_cast<uint32_t>(items.size())) {
        std::string json = "[";
        for (const ByteView item : items) {
            json += json.size() > 1 ? R"(,")" : R"(")";
            append_hex(json, item);
            json += '"';
            bytes += item.size();
        }
        hash = to_hex(sha256(as_bytes(json + "]"))).substr(2);
    }

    uint32_t count;
    uint64_t bytes = 0;
    std::string hash;
};

struct Sidecar {
    Digest cells;
    Digest commitments;
    Digest proofs;
};

using Row = const SubjectItem<Sidecar>&;

const auto raw = raw_table("data_column_sidecars");

const auto table = slot_table<Subject, Sidecar>(
    "data_column_sidecars",
    "The columns of each block's blobs that the node holds, from Fulu; most hold only some. A `_hash` is the SHA-256, "
    "without `0x`, of the list as compact JSON.",
    {"column_index"},
    {
        {"column_index", "The column.", [](Row r) { return r.index; }},
        {"column_cells", "Its cells, one for each blob.", [](Row r) -> uint64_t { return r.item.cells.count; }},
        {"column_bytes", "Their size together.", [](Row r) { return r.item.cells.bytes; }},
        {"kzg_commitments_count", "The block's commitments.", [](Row r) { return r.item.commitments.count; }},
        {"kzg_proofs_count", "Its proofs.", [](Row r) { return r.item.proofs.count; }},
        {"signed_block_slot", "The same as `slot`.", [](Row r) { return r.block.slot(); }},
        {"proposer_index", "The block's proposer.", [](Row r) { return r.block.block().proposer_index; }},
        {"body_root", "The root of the block's body.", [](Row r) { return r.block.block().body_root; }},
        {"column_hash", "Of the cells.", [](Row r) { return r.item.cells.hash; }},
        {"commitments_hash", "Of the commitments.", [](Row r) { return r.item.commitments.hash; }},
        {"proofs_hash", "Of the proofs.", [](Row r) { return r.item.proofs.hash; }},
    });

std::vector<Request> requests(const Subject& subject) {
    if (subject.block().commitments.empty()) return {};
    return {{"/eth/v1/debug/beacon/data_column_sidecars/" + to_hex(subject.block().root)}};
}

Digest digest_of(Json list) {
    Arena arena;
    std::vector<ByteView> items;
    for (const Json& item : list.items()) items.push_back(read_hex(item.text(), arena));
    return Digest(items);
}

/// From Gloas a sidecar names its block by root, and leaves the commitments to the bid.
Sidecar read_sidecar(const Subject& subject, Json item) {
    const BlockFacts& block = subject.block();
    const bool has_header = !subject.spec.has_bids_at(subject.slot());
    const Root root =
        has_header ? header_root(item["signed_block_header"]["message"]) : item.read("beacon_block_root", from_hex<32>);
    if (root != block.root) throw BadData("it is another block's");
    Sidecar sidecar{digest_of(item["column"]), Digest(block.commitments), digest_of(item["kzg_proofs"])};
    if ((has_header && digest_of(item["kzg_commitments"]).hash != sidecar.commitments.hash) ||
        sidecar.cells.count != block.commitments.size() || sidecar.proofs.count != block.commitments.size()) {
        throw BadData("it does not fit the block's commitments");
    }
    return sidecar;
}

void read(const Subject& subject, Json data, Batch& batch) {
    std::map<uint64_t, Json> by_index;
    for (const Json& item : data.items()) by_index.emplace(item.read("index", parse_uint64), item);
    if (by_index.empty()) throw NotKept("it has none of the block's columns");
    for (const auto& [index, item] : by_index)
        batch.add(table, {subject, within(index, [&] { return read_sidecar(subject, item); }), index});
}

}  // namespace

const Dataset& data_column_sidecars() {
    static const Dataset dataset{
        .info = {.name = "data_column_sidecars", .version = 1, .raw = &raw, .derived = {&table}, .inputs = {"blocks"}},
        .since = Fork::fulu,
        .cadence = Cadence::each_block,
        .needs_state = false,
        .requests = requests,
        .read = read,
    };
    return dataset;
}

}  // namespace chainkeep::consensus
