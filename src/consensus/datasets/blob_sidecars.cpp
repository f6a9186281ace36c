#include "consensus/datasets/all.hpp"

namespace chainkeep::consensus {
namespace {

struct Blob {
    const KzgCommitment& commitment;
    std::optional<FixedBytes<48>> proof;
    uint64_t size;
};

using Row = const SubjectItem<Blob>&;

const auto raw = raw_table("blob_sidecars");

const auto table = slot_table<Subject, Blob>(
    "blob_sidecars", "Each blob that the node served, from Deneb. Its bytes are in the raw table.", {"blob_index"},
    {
        {"blob_index", "Its position in the block.", [](Row r) { return r.index; }},
        {"kzg_commitment", "The block's commitment to it.", [](Row r) { return r.item.commitment; }},
        {"kzg_proof", "Only from a node that has no `blobs` route, and so gives sidecars.",
         [](Row r) { return r.item.proof; }},
        {"blob_size", "In bytes.", [](Row r) { return r.item.size; }},
        {"blob_hash", "The versioned hash by which transactions name it.",
         [](Row r) { return versioned_hash(r.item.commitment); }},
    });

/// Some nodes fail when asked about a block that has none.
std::vector<Request> requests(const Subject& subject) {
    if (subject.block().commitments.empty()) return {};
    const std::string root = to_hex(subject.block().root);
    return {{"/eth/v1/beacon/blobs/" + root}, {"/eth/v1/beacon/blob_sidecars/" + root}};
}

Blob read_blob(const BlockFacts& block, size_t index, Json item) {
    Arena arena;
    if (item.is_text()) return {block.commitments[index], std::nullopt, read_hex(item.text(), arena).size()};
    if (item.read("index", parse_uint64) != index ||
        item.read("kzg_commitment", from_hex<48>) != block.commitments[index]) {
        throw BadData("it is not of the block's commitment");
    }
    if (header_root(item["signed_block_header"]["message"]) != block.root) throw BadData("it is another block's");
    return {block.commitments[index], item.read("kzg_proof", from_hex<48>),
            read_hex(item["blob"].text(), arena).size()};
}

void read(const Subject& subject, Json data, Batch& batch) {
    const BlockFacts& block = subject.block();
    const std::span items = data.items();
    // A node that has pruned them may answer with an empty list.
    if (items.empty()) throw NotKept("it has none of the block's {} blobs", block.commitments.size());
    if (items.size() != block.commitments.size())
        throw BadData("it has {} blobs, and the block {}", items.size(), block.commitments.size());
    const uint64_t blob_bytes = 32 * subject.spec.number("FIELD_ELEMENTS_PER_BLOB").value_or(4096);
    for (size_t index = 0; index < items.size(); ++index) {
        const Blob blob = within(index, [&] { return read_blob(block, index, items[index]); });
        if (blob.size != blob_bytes) throw BadData("blob {} has {} of {} bytes", index, blob.size, blob_bytes);
        batch.add(table, {subject, blob, index});
    }
}

}  // namespace

const Dataset& blob_sidecars() {
    static const Dataset dataset{
        .info = {.name = "blob_sidecars", .version = 1, .raw = &raw, .derived = {&table}, .inputs = {"blocks"}},
        .since = Fork::deneb,
        .cadence = Cadence::each_block,
        .needs_state = false,
        .advice = "nodes keep blobs for about 18 days, and from Fulu only a supernode or semi-supernode serves them",
        .requests = requests,
        .read = read,
    };
    return dataset;
}

}  // namespace chainkeep::consensus
